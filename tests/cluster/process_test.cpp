// Threads, fork and exit.
#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "runtime/core/jit/background.hpp"
#include "runtime/core/jit/build.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/bench/bench.hpp"
#include "tuning/workloads/product_workload.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge::test {
namespace {

// Whether a forked child gets through the body and its exit handlers, with no failure.
bool passes_in_a_child(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    body();
    std::exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

using Fork = OnDevice;

TEST_F(Fork, AChildGoesOnWithTheCpuBackEndAndLeavesTheReportToItsParent) {
  settings.threads = 3;
  settings.capture_dir = scratch_folder();
  const StackWorkload workload(awkward_stack(23, 23, 23, 900));
  auto runner = std::make_unique<OwnRunner>(settings, *device);
  ASSERT_LE(checked_error(*runner, workload).value(), 1e-13);
  EXPECT_TRUE(passes_in_a_child([&] {
    EXPECT_LE(checked_error(*runner, workload).value(), 1e-13);
    runner.reset();
  }));
  EXPECT_TRUE(passes_in_a_child([&] { runner.reset(); }));
  EXPECT_TRUE(std::filesystem::is_empty(settings.capture_dir));
}

TEST(Background, CanBeKeptToIdleCores) {
  EXPECT_TRUE(passes_in_a_child([] {
    const auto policy = [] {
      return std::async(std::launch::async,
                        [] {
                          become_background_thread();
                          return sched_getscheduler(0);
                        })
          .get();
    };
    EXPECT_EQ(policy(), sched_getscheduler(0));
    keep_background_to_idle_cores();
    EXPECT_EQ(policy(), SCHED_IDLE);
    EXPECT_NE(sched_getscheduler(0), SCHED_IDLE);
  }));
}

struct StandInProcess : OnDevice {
  void hold_compiles() {
    setenv("STANDIN_NVRTC_HOLD", hold.c_str(), 1);
    settings.jit = Jit::kAsync;
  }

  std::filesystem::path hold = file_with("hold", "");
  StackWorkload workload{awkward_stack(6, 5, 4, 20)};
};

// The stand-in driver aborts if a child calls it.
TEST_F(StandInProcess, AChildForkedDuringACompileIsToldWhyCudaIsGoneAndCanEnd) {
  const ProductWorkload product({"", {2}, {2}, {2}});
  auto context = std::make_unique<smmforge_context>(settings);
  std::optional plan = product.plan(*context, ops::RouteKind::kStacks, nullptr);
  hold_compiles();
  OwnRunner runner(settings, *device);
  ASSERT_LE(checked_error(runner, workload).value(), 1e-13);
  EXPECT_TRUE(passes_in_a_child([&] {
    EXPECT_THAT([&] { plan->result(*context, nullptr); }, fails_with("forked"));
    EXPECT_THAT([] { const Context another(SMMFORGE_BACKEND_CUDA); }, fails_with("forked"));
    EXPECT_NO_THROW(const Context on_cpu(SMMFORGE_BACKEND_CPU));
    plan.reset();
    context.reset();
  }));
  std::filesystem::remove(hold);
  EXPECT_LE(checked_error(runner, workload).value(), 1e-13);
}

TEST_F(StandInProcess, AWarmCallDoesNotWaitForAnotherThreadsCompile) {
  OwnRunner runner(settings, *device);
  checked_error(runner, workload);
  hold_compiles();
  const int compiles = Build::compiles();
  auto cold = std::async(std::launch::async, [&] {
    runner.context().backend->prepare(smm::Shape{7, 7, 7}.problem(), runner.cuda_stream());
  });
  while (Build::compiles() == compiles) std::this_thread::yield();
  EXPECT_LE(checked_error(runner, workload).value(), 1e-13);
  EXPECT_EQ(cold.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  std::filesystem::remove(hold);
}

TEST(StandInThreads, SixteenThatStartAtOnceCompileEachShapeOnce) {
  EXPECT_EQ(run("SMMFORGE_JIT=sync smmforge-rank threads").out, "right, compiled 5\n");
  EXPECT_EQ(run("SMMFORGE_CACHE_DIR=cache smmforge-rank threads").out, "right, compiled 5\n");
}

TEST(StandInExit, NeedsNoFinalizeEvenDuringACompile) {
  const Outcome outcome = run("smmforge-rank no-finalize");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
}

TEST(Exit, FinishesTheCompilesThatNvrtcHasBegunAndDropsTheOthers) {
  const Outcome outcome = run("smmforge-rank leave-real-compiles && smmforge cache list");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              AllOf(testing::HasSubstr("30x30x30"), Not(testing::ContainsRegex("39x39|damaged"))));
}

}  // namespace
}  // namespace smmforge::test
