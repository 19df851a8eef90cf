// What a call costs the host, on a GPU: warm, and for a shape never seen before.
#include <unistd.h>

#include <cstdio>

#include "runtime/api/boundary.hpp"
#include "runtime/backends/cuda/driver.hpp"
#include "runtime/core/jit/build.hpp"
#include "runtime/core/params/catalogue.hpp"
#include "tuning/timing/operands.hpp"
#include "tuning/timing/timer.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge {
namespace {

Stack one_product(int m, int n, int k) {
  Stack stack;
  stack.add({m, n, k, 0, 0, 0});
  return stack;
}

// Few enough calls that the driver's queue never fills.
template <class Call>
double queueing_seconds(const Runner& runner, const Call& call) {
  constexpr int kCalls = 200;
  const double seconds = seconds_of([&] {
    for (int i = 0; i < kCalls; ++i) call();
  });
  runner.synchronize();
  return seconds / kCalls;
}

// Alternates between the C API and the driver's launch of the very same kernel.
void measure_warm(const Settings& settings, const Device& device) {
  OwnRunner runner(settings, device);
  const StackWorkload workload(one_product(5, 5, 5));
  const Operands operands(runner, workload);
  const Pointers arrays = operands.at(0);
  runner.context().backend->prepare(workload.problem(), runner.cuda_stream());

  const Variant variant =
      Catalogue(settings).choose(workload.problem(), CallSize::kShort, device.info()).variant;
  Build& build =
      Build::of(variant, Nvrtc::get().target_for(device.info().arch), DiskCache(settings));
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  check(cuda().load_module(&module, build.image().data()), "load a kernel");
  check(cuda().module_function(&function, module, "smmforge_kernel"), "find a kernel");
  smm::Arguments args{
      static_cast<int*>(arrays[0]), arrays[1], arrays[2], arrays[3], 1, 0, 1, 3, 1, 0, 5, 5, 5, 5};
  void* parameter = &args;
  CUlaunchConfig config{};
  config.gridDimX = config.gridDimY = config.gridDimZ = config.blockDimY = config.blockDimZ = 1;
  config.blockDimX = build.program().threads;
  config.sharedMemBytes = build.program().shared_bytes;
  config.hStream = static_cast<CUstream>(runner.cuda_stream());

  std::vector<double> ours;
  std::vector<double> bare;
  for (int round = 0; round < 101; ++round) {
    ours.push_back(queueing_seconds(runner, [&] { runner.run(workload, arrays); }));
    bare.push_back(queueing_seconds(
        runner, [&] { check(cuda().launch(&config, function, &parameter, nullptr), "launch"); }));
  }
  std::printf("warm call %.2f us, bare launch %.2f us, difference %.2f us\n", median(ours) * 1e6,
              median(bare) * 1e6, (median(ours) - median(bare)) * 1e6);
}

// The cache holds the generic kernel and nothing else, and this process has not loaded it.
void measure_cold(Settings settings, const Device& device) {
  const auto scratch = std::filesystem::temp_directory_path() / text("smmforge-{}", getpid());
  std::filesystem::create_directories(scratch);
  const Variant generic = smm::family().generic(smm::Shape{}.problem(), device.info());
  Build::of(generic, Nvrtc::get().target_for(device.info().arch),
            DiskCache({.cache_dir = scratch / "made"}))
      .finish();
  std::filesystem::rename(scratch / "made", scratch / "found");
  settings.cache_dir = scratch / "found";
  {
    OwnRunner runner(settings, device);
    for (const int size : {7, 11, 19, 29, 37}) {
      const StackWorkload workload(one_product(size, size + 2, size + 4));
      const Operands operands(runner, workload);
      const double seconds = seconds_of([&] { runner.run(workload, operands.at(0)); });
      runner.synchronize();
      std::printf("first call of %s: %.2f ms, %s\n", describe(workload.problem()).c_str(),
                  seconds * 1e3, name_of(runner.last_source()));
    }
  }
  std::filesystem::remove_all(scratch);
}

}  // namespace
}  // namespace smmforge

int main() {
  using namespace smmforge;
  try {
    Settings settings = Settings::from_environment();
    settings.backend = BackendKind::kCuda;
    const auto device = open_gpu(0);
    measure_cold(settings, *device);
    measure_warm(settings, *device);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "smmforge: %s\n", error.what());
    return 1;
  }
}
