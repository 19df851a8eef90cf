// smmforge-rank SCENARIO: a program that uses the library as one rank of a job does, for tests that
// need a whole process. It prints what it compiled, and exits with 1 on a wrong result or an error.
#include <cstdio>
#include <latch>
#include <thread>

#include "generator/smm/family.hpp"
#include "runtime/backends/device.hpp"
#include "runtime/core/jit/build.hpp"
#include "smmforge.hpp"
#include "tests/support/device_vector.hpp"

namespace smmforge::test {
namespace {

// Adds `count` products of blocks of ones into one block of C.
void multiply_ones(const Context& context, const Device& device, int side, bool mixed,
                   int count = 3) {
  device.bind();
  const DeviceVector<double> ones(device, std::vector<double>(side * side, 1));
  const DeviceVector<double> c(device, std::vector<double>(side * side));
  const DeviceVector<int> stack(device, std::vector<int>(3 * count));
  if (mixed) {
    std::vector<int> tasks;
    for (int i = 0; i < count; ++i) tasks.insert(tasks.end(), {side, side, side, 0, 0, 0});
    context.multiply_mixed({}, tasks.data(), count, ones.get(), ones.get(), c.get());
  } else {
    context.multiply_stack({side, side, side}, stack.get(), count, ones.get(), ones.get(), c.get());
  }
  if (c.read() != std::vector<double>(side * side, count * side))
    fail(Code::kInternal, "a wrong result");
}

void sixteen_threads(const Context& context, const Device& device) {
  constexpr int kThreads = 16;
  constexpr int kShapes = 4;
  std::latch start(kThreads);
  std::vector<std::jthread> threads(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads[i] = std::jthread([&, i] {
      start.arrive_and_wait();
      for (int call = 0; call <= kShapes; ++call) {
        const int which = (i + call) % (kShapes + 1);
        multiply_ones(context, device, 9 + which, which == kShapes,
                      device.info().is_cpu() ? 3000 : 3);
      }
    });
  }
}

void play(const std::string& scenario) {
  const Settings settings = Settings::from_environment();
  if (scenario == "leave-real-compiles") {
    for (int side = 30; side < 40; ++side) {
      const Problem problem = smm::Shape{side, side, side}.problem();
      const Config config = smm::family().heuristic(problem, CallSize::kLong, gpu_of_arch(80));
      Build::of({problem, config}, {80}, DiskCache(settings)).finish_later();
    }
    while (Build::compiles() == 0) std::this_thread::yield();
    return;
  }
  auto context = std::make_unique<Context>();
  const auto device = open_device(settings, 0);
  scenario == "threads" ? sixteen_threads(*context, *device)
                        : multiply_ones(*context, *device, 3, false);
  static const Context* const left_open = scenario == "no-finalize" ? context.release() : nullptr;
  std::ignore = left_open;
}

}  // namespace
}  // namespace smmforge::test

int main(int argc, char** argv) try {
  smmforge::test::play(argc > 1 ? argv[1] : "one");
  std::printf("right, compiled %d\n", smmforge::Build::compiles());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
