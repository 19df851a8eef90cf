// Bare arithmetic, with which the bench measures a device's peak rate and the cost of a launch.
#pragma once

#include "generator/core/family.hpp"
#include "generator/core/type.hpp"
#include "probe/arguments.cuh"

namespace smmforge::probe {

using kernel::probe::Arguments;

const FamilyOf<Arguments>& family();

// Complex types have the peak of their real part.
inline TypedProblem<Arguments> problem(Type type) {
  return family().problem_with({static_cast<int>(is_double(type) ? Type::kF64 : Type::kF32)});
}

// `threads` is the size of the CPU back end's pool.
double flops_per_round(Type type, const DeviceInfo& device, int threads);

inline constexpr int kCpuChains = 12;

template <Isa I>
void cpu_spin(Type type, const Arguments& args);

}  // namespace smmforge::probe
