// The drop-ins, as the shared libraries that users link.
#include <dlfcn.h>

#include <thread>

#include "runtime/dropin/dbm/interface.hpp"
#include "tests/support/device_vector.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/standin.hpp"
#include "tuning/bench/bench.hpp"
#include "tuning/readers/input.hpp"
#include "tuning/timing/operands.hpp"
#include "tuning/workloads/block_workloads.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

Stack as_dbcsr(Stack stack) {
  stack.transpose_limit = kDbcsrTransposeLimit;
  return stack;
}

struct ConformanceDropIn : OnDevice {
  static double error_of(const Workload& workload) {
    Peer peer(dropin_file(), place() != Place::kCpu);
    return checked_error(peer, workload).value_or(kWrong);
  }

  // One 1 x 1 x 1 product.
  int process_one(int datatype) const {
    const DeviceVector<int> stack(*device, {1, 1, 1});
    const DeviceVector<double> data(*device, {2, 3, 4});
    return ACC(libsmm_acc_process)(nullptr, stack.get(), 1, datatype, data.get(), data.get() + 1,
                                   data.get() + 2, 1, 1, 1, 80, 1, nullptr, nullptr);
  }
};

TEST_F(ConformanceDropIn, LeavesNoStackToTheCpu) {
  for (const Type type : kTypes) {
    const StackWorkload workload(as_dbcsr(awkward_stack(13, 5, 9, 40, type)));
    EXPECT_LE(error_of(workload), workload.tolerance());
  }
  EXPECT_LE(error_of(StackWorkload(mixed_stack({5, 9, 13, 22, 90}, 1e7))), 1e-13);
}

TEST_F(ConformanceDropIn, TakesBAsTransposedByNAndKAlone) {
  setenv("SMMFORGE_JIT", "off", 1);
  for (const auto& [m, n, k] : {std::array{100, 5, 5}, {5, 100, 5}, {5, 80, 80}, {5, 5, 81}}) {
    EXPECT_LE(error_of(StackWorkload(as_dbcsr(awkward_stack(m, n, k, 6)))), 1e-13);
  }
}

TEST_F(ConformanceDropIn, TransposesFromFirstAndOnlyUpToTheLimit) {
  const DeviceVector<int> offsets(*device, {0, 6});
  const DeviceVector<float> data(*device, {1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6});
  EXPECT_EQ(ACC(libsmm_acc_transpose)(offsets.get(), 0, 2, data.get(), 1, 2, 3, 2, nullptr), 0);
  EXPECT_EQ(ACC(libsmm_acc_transpose)(offsets.get(), 1, 1, data.get(), 1, 2, 3, 3, nullptr), 0);
  EXPECT_EQ(ACC(libsmm_acc_transpose)(nullptr, 0, 0, nullptr, 1, 2, 3, 3, nullptr), 0);
  EXPECT_THAT(data.read(), ElementsAre(1, 2, 3, 4, 5, 6, 1, 3, 5, 2, 4, 6));
  EXPECT_LE(error_of(NormsWorkload(Type::kF64, {3, 0, 529})), 2e-7);
}

TEST_F(ConformanceDropIn, ServesThreadsThatNeverChoseADevice) {
  const StackWorkload workload(as_dbcsr(awkward_stack(7, 6, 5, 30)));
  Peer peer(dropin_file(), place() != Place::kCpu);
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] { EXPECT_LE(checked_error(peer, workload).value(), 1e-13); });
  }
}

TEST_F(ConformanceDropIn, KeepsTheRulesForHandlesAndEmptyWork) {
  void* event = nullptr;
  int done = -1;
  ASSERT_EQ(ACC(c_dbcsr_acc_event_create)(&event), 0);
  EXPECT_EQ(ACC(c_dbcsr_acc_event_query)(event, &done), 0);
  EXPECT_EQ(done, 1);
  EXPECT_EQ(ACC(c_dbcsr_acc_event_destroy)(event), 0);
  EXPECT_EQ(ACC(c_dbcsr_acc_event_destroy)(nullptr), 0);
  EXPECT_EQ(ACC(c_dbcsr_acc_stream_destroy)(nullptr), 0);
  EXPECT_EQ(ACC(c_dbcsr_acc_dev_mem_deallocate)(nullptr), 0);
  EXPECT_EQ(ACC(c_dbcsr_acc_memcpy_d2d)(nullptr, &done, 0, nullptr), 0);
  EXPECT_NE(ACC(c_dbcsr_acc_set_active_device)(99), 0);
}

TEST_F(ConformanceDropIn, DbmScalesAnUnsortedMixedBatch) {
  Stack stack = mixed_stack({3, 13, 90, 26}, 1e7);
  stack.transpose_limit = smm::kAlwaysTransposed;
  Random(2).shuffle(stack.entries);
  const StackWorkload workload(stack, -1.25);
  const OwnRunner runner(settings, *device);
  const Operands operands(runner, workload);
  const DeviceVector<StackEntry> tasks(*device, stack.entries);
  const auto array = [&](int which) { return static_cast<double*>(operands.at(0)[which]); };
  symbol_in<decltype(dbm_multiply_gpu_launch_kernel)>(built("lib/libsmmforge_dbm.so"),
                                                      "dbm_multiply_gpu_launch_kernel")(
      runner.cuda_stream(), -1.25, static_cast<int>(stack.entries.size()), &stack.entries[0].m,
      &tasks.get()->m, array(1), array(2), array(3));
  std::ranges::fill(stack.entries, StackEntry{});
  EXPECT_LE(workload.error(operands.read_outputs()), 1e-13);
}

using DropIn = ConformanceDropIn;

TEST_F(DropIn, ReturnsZeroAndIsThreadSafeByDefault) {
  EXPECT_EQ(ACC(libsmm_acc_is_thread_safe)(), 1);
  EXPECT_EQ(process_one(3), 0);
}

TEST_F(DropIn, HasSwitchesForBoth) {
  NEEDS_A_FRESH_PROCESS();
  setenv("SMMFORGE_DBCSR_THREAD_SAFE", "0", 1);
  setenv("SMMFORGE_DBCSR_MARK_UNTUNED", "1", 1);
  EXPECT_EQ(ACC(libsmm_acc_is_thread_safe)(), 0);
  EXPECT_EQ(process_one(3), 10);
}

TEST_F(DropIn, AbortsWithTheCauseRatherThanLoseAStack) {
  EXPECT_DEATH(process_one(4), "libsmm_acc_process: datatype is 4");
}

TEST_F(DropIn, PrintsStatisticsOnceAtFinalize) {
  NEEDS_A_FRESH_PROCESS();
  setenv("SMMFORGE_STATS", "1", 1);
  testing::internal::CaptureStderr();
  EXPECT_LE(error_of(StackWorkload(awkward_stack(5, 5, 4, 10))), 1e-13);
  EXPECT_EQ(ACC(libsmm_acc_finalize)(), 0);
  const std::string table = testing::internal::GetCapturedStderr();
  EXPECT_THAT(table, ContainsRegex("smm 5x5x4 f64 transposed atomic +1 +2.000e\\+03 +0 +0 +1 +0"));
  EXPECT_EQ(std::ranges::count(table, '\n'), 3);
}

TEST_F(DropIn, APreloadThatIsNeverCalledSaysSoWithTheStatistics) {
  for (const std::string name : {"dbcsr", "dbm", "psblas"}) {
    const std::string library = built("lib/libsmmforge_" + name + ".so");
    const std::string command = "LD_PRELOAD=" + library + " /bin/true";
    EXPECT_THAT(run("SMMFORGE_STATS=1 " + command).err, HasSubstr("true never called " + library));
    EXPECT_EQ(run(command).err, "");
  }
}

TEST_F(DropIn, ExportsOnlyItsInterfaceAndLinksNoRuntimeOfOthers) {
  const Outcome symbols = run("nm -D --defined-only " + dropin_file() + " | cut -d' ' -f3");
  EXPECT_EQ(std::ranges::count(symbols.out, '\n'), 36) << symbols.out;
  EXPECT_THAT(symbols.out, Not(ContainsRegex("smmforge|_Z|@")));
  EXPECT_THAT(run("ldd " + dropin_file()).out, Not(ContainsRegex("cuda|nvrtc|sqlite|omp|mpi|fmt")));
}

TEST_F(DropIn, StaticTwinLinksIntoACProgram) {
  const auto program =
      file_with("main.c",
                "int c_dbcsr_acc_init(void), c_dbcsr_acc_finalize(void);\n"
                "int main(void) { return c_dbcsr_acc_init() + c_dbcsr_acc_finalize(); }\n");
  const Outcome outcome = run("cc main.c " + built("lib/libsmmforge_dbcsr.a").string() +
                                  " -lstdc++ -lm -lpthread -ldl && SMMFORGE_STATS=1 ./a.out",
                              program.parent_path());
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("on the cpu back end"));
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("never called")));
}

struct StandInPool : testing::Test {
  static void* allocate(size_t megabytes) {
    void* pointer = nullptr;
    EXPECT_EQ(ACC(c_dbcsr_acc_dev_mem_allocate)(&pointer, megabytes << 20), 0);
    return pointer;
  }
  static void release(void* pointer) { EXPECT_EQ(ACC(c_dbcsr_acc_dev_mem_deallocate)(pointer), 0); }
};

TEST_F(StandInPool, ReusesMemoryOnlyAfterPendingWork) {
  NEEDS_A_FRESH_PROCESS();
  void* first = allocate(1);
  ASSERT_EQ(ACC(c_dbcsr_acc_memset_zero)(first, 0, 8, nullptr), 0);
  release(first);
  EXPECT_EQ(*static_cast<double*>(first), 0);
  EXPECT_EQ(allocate(1), first);
  EXPECT_EQ(STANDIN(standin_calls)("cuMemAlloc"), 1);
}

TEST_F(StandInPool, GivesMemoryBackWhenAnAllocationFails) {
  NEEDS_A_FRESH_PROCESS();
  release(allocate(30));
  EXPECT_EQ(STANDIN(standin_calls)("cuMemFree"), 0);
  EXPECT_NE(allocate(250), nullptr);
  void* pointer = nullptr;
  testing::internal::CaptureStderr();
  EXPECT_NE(ACC(c_dbcsr_acc_dev_mem_allocate)(&pointer, 30 << 20), 0);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("out of memory"));
}

TEST_F(StandInPool, KeepsNothingSpareOnAFullDevice) {
  NEEDS_A_FRESH_PROCESS();
  allocate(192);
  release(allocate(16));
  EXPECT_EQ(STANDIN(standin_calls)("cuMemFree"), 1);
}

TEST(StandInDropIn, OpensOnlyTheChosenDeviceAndSwitchesOnce) {
  NEEDS_A_FRESH_PROCESS();
  setenv("STANDIN_ARCHS", "90,90", 1);
  ASSERT_EQ(ACC(c_dbcsr_acc_init)(), 0);
  for (int i = 0; i < 100; ++i) ASSERT_EQ(ACC(c_dbcsr_acc_set_active_device)(1), 0);
  EXPECT_EQ(ACC(c_dbcsr_acc_finalize)(), 0);
  EXPECT_EQ(STANDIN(standin_calls)("cuCtxSetCurrent"), 1);
  EXPECT_FALSE(STANDIN(standin_is_open)(0));
}

TEST(StandInDropIn, CompilesItsGenericKernelsBeforeTheyAreNeeded) {
  NEEDS_A_FRESH_PROCESS();
  ASSERT_EQ(ACC(c_dbcsr_acc_set_active_device)(0), 0);
  ASSERT_EQ(ACC(c_dbcsr_acc_finalize)(), 0);
  EXPECT_THAT(run("smmforge cache list").out,
              AllOf(HasSubstr("smm *x*x* f64"), HasSubstr("transpose *x* f64")));
}

TEST(StandInDropIn, NeverSlidesToTheCpu) {
  NEEDS_A_FRESH_PROCESS();
  unsetenv("SMMFORGE_BACKEND");
  STANDIN(standin_fail_next)("cuInit", CUDA_ERROR_STUB_LIBRARY);
  testing::internal::CaptureStderr();
  EXPECT_NE(ACC(c_dbcsr_acc_init)(), 0);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("no CUDA driver"));
}

}  // namespace
}  // namespace smmforge::test
