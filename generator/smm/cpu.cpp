#include "generator/smm/cpu.hpp"

#include "generator/cpu/thread_pool.hpp"

namespace smmforge::smm {

std::vector<Tunable> cpu_tunables(const DeviceInfo& device) {
  std::vector<int> vectors{3, 2};
  if (most_vectors(device.isa) > 3) vectors.push_back(4);
  return {{{"vectors"}, vectors}, {{"run"}, {4, 1, 2, 8, 16, kLongestRun}}};
}

Config cpu_heuristic(const DeviceInfo& device) { return {most_vectors(device.isa), 4}; }

void cpu_multiply(Type type, const Config& config, Isa isa, const Arguments& args,
                  ThreadPool& pool) {
  const double flops = 2.0 * args.m * args.n * args.k * args.count;
  pool.run(flops / kFlopsPerThread, [&](int part, int parts) {
    with_isa(isa, [&](auto chosen) {
      cpu_multiply_share<chosen()>(type, {config[0], config[1]}, args, part, parts);
    });
  });
}

}  // namespace smmforge::smm
