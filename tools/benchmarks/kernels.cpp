// smmforge-kernels EXAMPLES: what a user's own kernel costs on a GPU. EXAMPLES is the folder of the
// examples. It times a warm launch beside the driver's own, and scaled_stack.cu, which uses the
// device header, beside the stack kernel.
#include <algorithm>
#include <cstdio>

#include "generator/core/error.hpp"
#include "generator/cpu/thread_pool.hpp"
#include "runtime/backends/cuda/driver.hpp"
#include "smmforge_kernel.hpp"
#include "tuning/bench/bench.hpp"
#include "tuning/workloads/registry.hpp"

namespace smmforge {
namespace {

// The calls are few enough that the driver's queue never fills.
template <class Call>
double launch_seconds(const Runner& runner, const Call& call) {
  constexpr int kCalls = 200;
  const double seconds = seconds_of([&] {
    for (int i = 0; i < kCalls; ++i) call();
  });
  runner.synchronize();
  return seconds / kCalls;
}

void measure_launch(const Context& context, const OwnRunner& runner) {
  const Kernel kernel({.source =
                           "extern \"C\" __global__ void scale(float* y, const float* x, int n) {\n"
                           "  if (threadIdx.x < n) y[threadIdx.x] = SIZE * x[threadIdx.x];\n"
                           "}",
                       .name = "scale",
                       .sizes = {"SIZE"},
                       .launch = [](const auto& /*p*/) {
                         return Kernel::Geometry{1, 32};
                       }});
  const Allocation memory(runner.allocate(256), Release{&runner});
  auto* y = static_cast<float*>(memory.get());
  const float* x = y + 32;
  int n = 32;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  check(cuda().load_module(&module, kernel.compile(runner.device().info().arch, {2}).data()),
        "load a kernel");
  check(cuda().module_function(&function, module, "scale"), "find a kernel");
  std::array<void*, 3> parameters{&y, &x, &n};
  const CUlaunchConfig config{1, 1, 1, 32, 1, 1, 0, static_cast<CUstream>(runner.cuda_stream())};
  std::vector<double> ours;
  std::vector<double> bare;
  for (int round = 0; round < 101; ++round) {
    ours.push_back(launch_seconds(
        runner, [&] { kernel.launch(context, {2}, runner.cuda_stream(), y, x, n); }));
    bare.push_back(launch_seconds(runner, [&] {
      check(cuda().launch(&config, function, parameters.data(), nullptr), "launch");
    }));
  }
  std::printf("warm launch %.2f us, the driver's own %.2f us, difference %.2f us\n",
              median(ours) * 1e6, median(bare) * 1e6, (median(ours) - median(bare)) * 1e6);
}

struct Fused {
  std::string settings;
  Kernel kernel;
};

// Each kernel has one configuration, so that this program can time them all in one process.
std::vector<Fused> fused_kernels(const std::filesystem::path& examples, const DeviceInfo& device) {
  std::vector<Fused> all;
  for (const int warps : {4, 8, 12, 16}) {
    for (const int depth : {2, 3, 6}) {
      for (const int bulk : {1, 0}) {
        for (const int waves : {1, 2, 3, 4, 8}) {
          const Kernel::Geometry geometry{waves * device.multiprocessors, 32 * warps,
                                          bulk * warps * ((23 * 23 + 3) / 2 * 16)};
          all.push_back(
              {text("WARPS={},DEPTH={},BULK={} on {} thread blocks", warps, depth, bulk,
                    waves * device.multiprocessors),
               Kernel({.file = examples / "scaled_stack.cu",
                       .name = "scaled_stack",
                       .sizes = {"M", "N", "K"},
                       .tunables = {{"WARPS", {warps}}, {"DEPTH", {depth}}, {"BULK", {bulk}}},
                       .launch = [geometry](const auto& /*p*/) { return geometry; }})});
        }
      }
    }
  }
  ThreadPool pool(usable_cores());
  pool.run_over(std::ssize(all), pool.size(), [&](int64_t i, int64_t end) {
    for (; i < end; ++i) all[i].kernel.compile(device.arch, {23, 23, 23});
  });
  return all;
}

// The factors are all 1, which the kernel cannot know. So the stack's own reference checks it.
void measure_fused(const Context& context, OwnRunner& runner, const Case& which,
                   const std::vector<Fused>& kernels) {
  const std::unique_ptr<Workload> workload = which.make();
  Operands operands(runner, *workload);
  operands.replicate();
  const auto count = static_cast<int>(workload->arrays()[0].bytes() / (3 * sizeof(int)));
  const std::vector<double> ones(count, 1);
  const Allocation factors(runner.allocate(count * sizeof(double)), Release{&runner});
  runner.copy(Direction::kToDevice, factors.get(), ones.data(), count * sizeof(double));
  const auto call_of = [&](const Fused& fused) {
    return [&](Pointers arrays) {
      fused.kernel.launch(context, {23, 23, 23}, runner.cuda_stream(), arrays[0], factors.get(),
                          count, arrays[1], arrays[2], arrays[3]);
    };
  };
  const auto checked = [&](const std::function<void(Pointers)>& call) {
    return checked_seconds(*workload, operands, runner.cuda_stream(), call);
  };
  std::vector<double> seconds(kernels.size());
  std::ranges::transform(kernels, seconds.begin(),
                         [&](const Fused& each) { return checked(call_of(each)); });
  const Fused& best = kernels[std::ranges::min_element(seconds) - seconds.begin()];
  const double own = checked([&](Pointers arrays) { runner.run(*workload, arrays); });
  const double fused = checked(call_of(best));
  std::printf("%s: stack kernel %.1f us, fused %.1f us, %.0f%% of its speed, with %s\n",
              which.name.c_str(), own * 1e6, fused * 1e6, 100 * own / fused, best.settings.c_str());
}

}  // namespace
}  // namespace smmforge

int main(int argc, char** argv) try {
  using namespace smmforge;
  if (argc < 2) refuse("usage: smmforge-kernels EXAMPLES [STACK...]");
  const auto device = open_gpu(0);
  OwnRunner runner(gpu_settings(), *device);
  const Context context(SMMFORGE_BACKEND_CUDA);
  measure_launch(context, runner);
  const std::vector<Fused> kernels = fused_kernels(argv[1], device->info());
  std::vector<std::string> inputs(argv + 2, argv + argc);
  if (inputs.empty()) inputs.emplace_back("23x23x23");
  for (const std::string& input : inputs) {
    for (const Case& each : cases_for(read_input(input), "smm", {})) {
      if (each.problem != smm::Shape{23, 23, 23}.problem()) refuse("{} is not 23-cubed", input);
      measure_fused(context, runner, each, kernels);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "smmforge: %s\n", error.what());
  return 1;
}
