// The stack multiply on a CPU.
#pragma once

#include "generator/cpu/isa.hpp"
#include "generator/smm/family.hpp"

namespace smmforge::smm {

struct CpuTuning {
  int vectors;  // the height of a register tile
  int run;      // the most entries whose sums stay in registers together
};

constexpr int most_vectors(Isa isa) { return isa == Isa::kAvx512 ? 4 : 3; }
inline constexpr int kLongestRun = 32;

// Waking a thread costs about as much as this much work.
inline constexpr double kFlopsPerThread = 5e5;

std::vector<Tunable> cpu_tunables(const DeviceInfo& device);
Config cpu_heuristic(const DeviceInfo& device);
void cpu_multiply(Type type, const Config& config, Isa isa, const Arguments& args,
                  ThreadPool& pool);

// Does the share of the stack that belongs to one of `parts` threads.
template <Isa I>
void cpu_multiply_share(Type type, CpuTuning tuning, const Arguments& args, int part, int parts);

}  // namespace smmforge::smm
