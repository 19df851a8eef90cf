#include "runtime/offload/policy.hpp"

#include <cmath>

#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

using offload::Cost;
using offload::Resources;

// The product of two full matrices, on a GPU that does 30 TFLOP/s and is fed 10 GB/s.
Cost full_product(double side, double block = 32) {
  const double bytes = 8 * side * side;
  const double flops = 2 * side * side * side;
  return {.flops = flops,
          .tasks = std::pow(side / block, 3),
          .bytes = 3 * bytes,
          .exchanged_bytes = 2 * bytes,
          .gpu_seconds = flops / 3e13 + 3 * bytes / 1e10 + 5e-4};
}

std::string decision(const Cost& cost, const Resources& resources) {
  const char* reason = offload::reason_to_forward(cost, resources);
  return reason != nullptr ? reason : "taken";
}

TEST(Policy, TakesLargeCallsAndLeavesSmallOnes) {
  EXPECT_EQ(decision(full_product(4000), {.cores = 16}), "taken");
  EXPECT_EQ(decision(full_product(64), {.cores = 16}), "too small to gain");
  EXPECT_EQ(decision({.gpu_seconds = 5e-4}, {}), "too small to gain");
}

TEST(Policy, AHostWithMoreCoresKeepsLargerCalls) {
  EXPECT_EQ(decision(full_product(500), {.cores = 2}), "taken");
  EXPECT_EQ(decision(full_product(500), {.cores = 128}), "too small to gain");
}

TEST(Policy, AHostsOwnGpuCodeIsFastOnLargeCallsAndSlowOnSmallOnes) {
  const Resources with_cpu{.cores = 16};
  const Resources with_gpu{.cores = 16, .host_uses_gpus = true};
  const Cost slow_for_us{.flops = 1e12, .gpu_seconds = 3};
  EXPECT_EQ(decision(slow_for_us, with_cpu), "taken");
  EXPECT_EQ(decision(slow_for_us, with_gpu), "too small to gain");
  EXPECT_EQ(decision(full_product(256), with_cpu), "too small to gain");
  EXPECT_EQ(decision(full_product(256), with_gpu), "taken");
  EXPECT_EQ(decision(full_product(64), with_gpu), "too small to gain");
}

TEST(Policy, MessagesBetweenManyGpusCanUndoTheGain) {
  const Resources cluster{.cores = 2048, .nodes = 16, .pools = 64};
  EXPECT_THAT(decision(full_product(2000), cluster), testing::HasSubstr("messages"));
  EXPECT_EQ(decision(full_product(100'000), cluster), "taken");
}

TEST(Policy, FieldsThatSeveralGpusWouldHaveToAddUpStayWithAHostOfManyCores) {
  const Cost transfer{.core_seconds = 0.5, .summed_bytes = 8e7, .gpu_seconds = 4e-3};
  EXPECT_EQ(decision(transfer, {.cores = 16}), "taken");
  EXPECT_THAT(decision(transfer, {.cores = 16, .pools = 2}), testing::HasSubstr("messages"));
}

TEST(Policy, TheHostPaysForItsOwnMessagesBetweenNodes) {
  const Cost cost = full_product(6000);
  EXPECT_GT(host_seconds(cost, {.cores = 64, .nodes = 4}), host_seconds(cost, {.cores = 64}));
}

TEST(Policy, OnlyALongCallWaitsForTheGpuToStart) {
  const Resources starting{.cores = 16, .gpus_are_starting = true};
  EXPECT_EQ(decision(full_product(2000), starting), "the GPU was still starting");
  EXPECT_EQ(decision(full_product(10'000), starting), "taken");
  const Resources beside_host{.cores = 16, .host_uses_gpus = true, .gpus_are_starting = true};
  EXPECT_EQ(decision(full_product(2000), beside_host), "taken");
}

TEST(Policy, ACallThatIsTakenWouldBeTakenIfItWereLarger) {
  for (const Resources resources :
       {Resources{}, Resources{64, 1, 4, true}, Resources{512, 8, 8}, Resources{4096, 32, 128}}) {
    bool was_taken = false;
    for (int side = 32; side < 1'000'000; side += side / 2) {
      const bool taken = decision(full_product(side), resources) == "taken";
      EXPECT_TRUE(taken || !was_taken) << side << " on " << resources.cores;
      was_taken = taken;
    }
    EXPECT_TRUE(was_taken);
  }
}

}  // namespace
}  // namespace smmforge::test
