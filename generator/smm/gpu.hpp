// The stack multiply on a GPU: its tunables, and the kernel that a choice of them gives.
#pragma once

#include "generator/core/tunable_table.hpp"
#include "generator/smm/family.hpp"

namespace smmforge::smm {

using kernel::smm::Flush;
using kernel::smm::Load;
using kernel::smm::Math;

inline constexpr std::array<std::string_view, 3> kMathNames{"fma", "mma8", "mma16"};
inline constexpr std::array<std::string_view, 3> kMathsInSource{"kFma", "kMma8", "kMma16"};

// A Config by name. docs/architecture.md explains each tunable.
using Tuning = kernel::smm::Specialisation;
using Tunables = TunableTable<Shape, Tuning>;

const Tunables& gpu_tunables();

// The steps that an engine takes over all of k.
inline int steps_over(int k, Math math) { return math == Math::kFma ? k : kernel::ceil_div(k, 4); }

// The smallest piece size that cuts `total` into as few pieces as `most` does.
inline int even_piece(int total, int most) {
  return kernel::ceil_div(total, kernel::ceil_div(total, most));
}

using kernel::smm::registers_with;

// With the problem filled in.
Tuning specialisation_of(const Shape& shape, Tuning tuning);

// The registers that a thread needs for its sums and the fragments in flight.
int data_registers(const Shape& shape, const Tuning& t);

Math fastest_math(Type type, const DeviceInfo& device);
std::vector<int> offered_maths(Type type, const DeviceInfo& device);
std::optional<std::string_view> gpu_conflict(const Shape& shape, const Config& config,
                                             const DeviceInfo& device);
bool gpu_may_be_legal(const Shape& shape, const Config& config, size_t assigned);
Tuning gpu_heuristic(const Shape& shape, CallSize call_size, const DeviceInfo& device);
void add_features(const Shape& shape, const Tuning& tuning, CallSize call_size,
                  const DeviceInfo& device, Features& features);
Program gpu_program(const Shape& shape, const Tuning& tuning);
Grid gpu_grid(const Tuning& tuning, Residency residency, const Arguments& args);

}  // namespace smmforge::smm
