// Several GPUs, resets, stream capture and a full GPU.
#include <thread>

#include "generator/core/error.hpp"
#include "runtime/backends/cuda/driver.hpp"
#include "runtime/dropin/dbcsr/interface.hpp"
#include "tests/support/device_vector.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/standin.hpp"
#include "tuning/bench/bench.hpp"
#include "tuning/data/synthetic.hpp"
#include "tuning/timing/operands.hpp"
#include "tuning/workloads/product_workload.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge::test {
namespace {

// 2 * 3 on the current device's default stream.
double six_on(const Context& context, const Device& device) {
  const DeviceVector<int> stack(device, {0, 1, 2});
  const DeviceVector<double> data(device, {2, 3, 0});
  context.multiply_stack({1, 1, 1}, stack.get(), 1, data.get(), data.get(), data.get());
  return data.read()[2];
}

Hll<double> one_by_one(const Context& context) {
  const int index = 0;
  const double value = 2;
  return {context, {1, 1, 1, &index, &index, &value, true}};
}

TEST(StandInDevices, OneContextFollowsTheThreadFromGpuToGpu) {
  NEEDS_A_FRESH_PROCESS();
  setenv("STANDIN_ARCHS", "90,80,90", 1);
  setenv("SMMFORGE_JIT", "sync", 1);
  const Context context;
  const std::array gpus{open_gpu(1), open_gpu(2)};
  for (const int which : {0, 1, 0}) {
    gpus.at(which)->bind();
    EXPECT_EQ(six_on(context, *gpus.at(which)), 6);
  }
  const Hll<double> matrix = one_by_one(context);
  gpus[1]->bind();
  EXPECT_THAT([&] { matrix.read(); }, fails_with("made on another back end or GPU"));
  EXPECT_FALSE(STANDIN(standin_is_open)(0));
}

TEST(StandInDevices, TheDropInTakesTheHostProgramsGpuUntilItIsToldOfOne) {
  NEEDS_A_FRESH_PROCESS();
  setenv("STANDIN_ARCHS", "90,90", 1);
  open_gpu(1);
  EXPECT_EQ(ACC(c_dbcsr_acc_device_synchronize)(), 0);
  EXPECT_FALSE(STANDIN(standin_is_open)(0));
}

struct ConformanceGpu : OnDevice {
  void SetUp() override {
    if (place() == Place::kCpu) GTEST_SKIP() << "it is about GPUs";
    OnDevice::SetUp();
  }

  static void reset() {
    ASSERT_EQ(symbol_in<decltype(cuDevicePrimaryCtxReset)>("libcuda.so.1",
                                                           "cuDevicePrimaryCtxReset_v2")(0),
              CUDA_SUCCESS);
  }
};

TEST_F(ConformanceGpu, AContextOutlivesAResetAndItsHandlesSaySo) {
  const Context context;
  EXPECT_EQ(six_on(context, *device), 6);
  auto old = std::make_unique<Hll<double>>(one_by_one(context));
  reset();
  device->bind();
  EXPECT_EQ(six_on(context, *device), 6);
  const Hll<double> fresh = one_by_one(context);
  EXPECT_THAT([&] { old->read(); }, fails_with("before the GPU was reset"));
  old.reset();
  EXPECT_EQ(fresh.read().values.at(0), 2);
}

TEST_F(ConformanceGpu, TheDropInForgetsItsPoolsAtAReset) {
  std::array<void*, 2> memory{};
  for (void*& each : memory) ASSERT_EQ(ACC(c_dbcsr_acc_dev_mem_allocate)(&each, 1 << 20), 0);
  ASSERT_EQ(ACC(c_dbcsr_acc_dev_mem_deallocate)(memory[0]), 0);
  reset();
  EXPECT_EQ(ACC(c_dbcsr_acc_dev_mem_deallocate)(memory[1]), 0);
  ASSERT_EQ(ACC(c_dbcsr_acc_dev_mem_allocate)(memory.data(), 1 << 20), 0);
  EXPECT_EQ(ACC(c_dbcsr_acc_memset_zero)(memory[0], 0, 1 << 20, nullptr), 0);
  EXPECT_EQ(ACC(c_dbcsr_acc_device_synchronize)(), 0);
  EXPECT_EQ(ACC(c_dbcsr_acc_finalize)(), 0);
}

TEST_F(ConformanceGpu, AShapeMayFirstBeSeenUnderCapture) {
  for (const Jit jit : {Jit::kAsync, Jit::kSync}) {
    settings.jit = jit;
    settings.deterministic = jit == Jit::kSync;  // which also needs scratch memory
    const StackWorkload workload(awkward_stack(10 + static_cast<int>(jit), 3, 7, 20));
    OwnRunner runner(settings, *device);
    const Operands operands(runner, workload);
    auto* const stream = static_cast<CUstream>(runner.cuda_stream());
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    ASSERT_EQ(cuda().begin_capture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL), CUDA_SUCCESS);
    runner.run(workload, operands.at(0));
    ASSERT_EQ(cuda().end_capture(stream, &graph), CUDA_SUCCESS);
    ASSERT_EQ(cuda().instantiate_graph(&executable, graph, 0), CUDA_SUCCESS);
    ASSERT_EQ(cuda().launch_graph(executable, stream), CUDA_SUCCESS);
    EXPECT_LE(workload.error(operands.read_outputs()), 1e-13);
    cuda().destroy_executable(executable);
    cuda().destroy_graph(graph);
  }
}

TEST_F(ConformanceGpu, DestroyingLeavesOtherCapturesAndItsOwnGraphsWhole) {
  const Context context;
  const BlockPattern one{{1}, {1}, {0, 1}, {0}};
  const DeviceVector<double> x(*device, {3});
  const DeviceVector<double> sums(*device, {0, 0});
  auto* const stream = static_cast<CUstream>(device->create_stream(0));
  std::optional<Hll<double>> matrix = one_by_one(context);
  std::optional<Plan<double>> plan(std::in_place, context, one, one);
  const auto add_both = [&] {
    matrix->multiply(1, x.get(), 1, sums.get(), stream);
    plan->run(1, x.get(), x.get(), 1, sums.get() + 1, stream);
  };
  std::array<CUgraph, 2> graphs{};
  add_both();
  ASSERT_EQ(cuda().begin_capture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL), CUDA_SUCCESS);
  add_both();
  ASSERT_EQ(cuda().end_capture(stream, graphs.data()), CUDA_SUCCESS);

  const auto waits = [] {
    return place() == Place::kShim ? STANDIN(standin_calls)("cuCtxSynchronize") : 0;
  };
  const int waits_before = waits();
  ASSERT_EQ(cuda().begin_capture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL), CUDA_SUCCESS);
  std::thread([&] {
    matrix.reset();
    plan.reset();
  }).join();
  ASSERT_EQ(cuda().end_capture(stream, &graphs[1]), CUDA_SUCCESS);
  EXPECT_EQ(waits(), waits_before);

  CUgraphExec executable = nullptr;
  ASSERT_EQ(cuda().instantiate_graph(&executable, graphs[0], 0), CUDA_SUCCESS);
  ASSERT_EQ(cuda().launch_graph(executable, stream), CUDA_SUCCESS);
  EXPECT_THAT(sums.read(), testing::ElementsAre(12, 18));
  cuda().destroy_executable(executable);
  for (auto* const graph : graphs) cuda().destroy_graph(graph);
  device->destroy_stream(stream);
}

using StandInMemory = OnDevice;

TEST_F(StandInMemory, AGraphKeepsAMatrixOnlyWhileItLasts) {
  const Context context;
  const DeviceVector<double> data(*device, {3, 0});
  auto* const stream = static_cast<CUstream>(device->create_stream(0));
  const auto used = [&] {
    one_by_one(context);
    device->synchronize();
    return STANDIN(standin_used)(nullptr);
  };
  const size_t before = used();
  CUgraph graph = nullptr;
  {
    const Hll<double> matrix = one_by_one(context);
    cuda().begin_capture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    matrix.multiply(1, data.get(), 0, data.get() + 1, stream);
    cuda().end_capture(stream, &graph);
  }
  EXPECT_GT(used(), before);
  cuda().destroy_graph(graph);
  EXPECT_EQ(used(), before);
  device->destroy_stream(stream);
}

// Whichever allocation is the one to fail, the call says so and gives back what it had taken.
TEST_F(StandInMemory, AFullGpuIsAnErrorThatLeaksNothing) {
  OwnRunner runner(settings, *device);
  const ProductWorkload workload({"", {3, 5}, {4}, {2, 2}});
  workload.plan(runner.context(), ops::RouteKind::kPatches, nullptr);
  device->synchronize();
  const size_t free = device->memory().free;
  void* most = device->allocate(Space::kDevice, free - 4096);
  int failures = 0;
  for (size_t taken = 4096; taken > 0; taken -= 16) {
    void* rest = device->allocate(Space::kDevice, taken);
    try {
      workload.plan(runner.context(), ops::RouteKind::kPatches, nullptr);
      taken = 16;
    } catch (const Failure& failure) {
      ++failures;
      EXPECT_EQ(failure.code(), Code::kOutOfMemory) << failure.what();
    }
    device->release(Space::kDevice, rest);
    ASSERT_EQ(device->memory().free, 4096U);
  }
  EXPECT_GT(failures, 20);
  device->release(Space::kDevice, most);
  EXPECT_TRUE(is_right(workload));
}

TEST_F(StandInMemory, AKernelThatCouldNotBeLoadedIsTriedAgain) {
  NEEDS_A_FRESH_PROCESS();
  settings.jit = Jit::kOff;
  OwnRunner runner(settings, *device);
  const StackWorkload workload(mixed_stack({2, 3}, 1e3));
  for (const char* function : {"cuMemHostAlloc", "cuModuleLoadData"}) {
    STANDIN(standin_fail_next)(function, CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT_THAT([&] { checked_error(runner, workload); }, fails_with("out of memory"));
  }
  EXPECT_LE(checked_error(runner, workload).value(), 1e-13);
}

}  // namespace
}  // namespace smmforge::test
