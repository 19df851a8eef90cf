#include "runtime/core/jit/build.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/data/synthetic.hpp"
#include "tuning/timing/operands.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge::test {
namespace {

using ConformanceMixed = OnDevice;

TEST_F(ConformanceMixed, TakesManyShapesInEveryTypeWithOneKernel) {
  for (const Type type : kTypes) {
    Stack stack = mixed_stack({1, 5, 9, 13, 22, 26, 33}, 4e6);
    stack.type = type;
    const int before = Build::compiles();
    EXPECT_TRUE(is_right(StackWorkload(stack, {0.5, is_complex(type) ? -2.0 : 0.0})));
    EXPECT_LE(Build::compiles(), before + 1);
  }
}

TEST_F(ConformanceMixed, IsRightWhenATeamEndsOnABlockThatSomeOfItsWarpsMiss) {
  if (place() == Place::kCpu) GTEST_SKIP() << "it is about GPUs";
  Stack stack{.mixed = true};
  for (int i = 0; i < 60; ++i)
    stack.add(i % 3 == 2 ? StackEntry{3, 2, 4, i, i, 900} : StackEntry{29, 31, 4, i, i, 0});
  const StackWorkload workload(stack);
  const Variant base = smm::family().generic(workload.problem(), device->info());
  const char* const teams = "tile_m=2,tile_n=2,warps_m=2,warps_n=2,teams=2,merge=1";
  EXPECT_TRUE(is_right(workload, {base.problem, parse_config(teams, base, device->info())}));
}

// The large ones are of three classes, and one has nothing to multiply.
Stack small_with_a_few_large() {
  Stack stack = mixed_stack({5, 13, 26}, 1e6);
  for (const auto& [m, n, k] : {std::array{70, 9, 5}, {3, 140, 11}, {40, 40, 40}, {300, 2, 0}}) {
    const StackEntry entry{m, n, k, 1, 2, static_cast<int>(stack.c_length)};
    for (int twice = 0; twice < 2; ++twice) {
      stack.add(entry);
      std::swap(stack.entries.back(), stack.entries[m % 50 + twice]);
    }
  }
  return stack;
}

TEST_F(ConformanceMixed, MultipliesAFewLargeBlocksAmongSmallOnesOnce) {
  EXPECT_TRUE(is_right(StackWorkload(small_with_a_few_large())));
}

TEST_F(ConformanceMixed, DecidesTheLayoutOfBForEachEntry) {
  EXPECT_TRUE(is_right(StackWorkload(mixed_stack({5, 80, 81, 3, 100}, 3e7))));
}

TEST_F(ConformanceMixed, SkipsEntriesWithASizeOfZero) {
  EXPECT_TRUE(is_right(StackWorkload(mixed_stack({4, 0, 7}, 3e5))));
}

TEST_F(ConformanceMixed, UploadsALongStackInPieces) {
  Stack stack = awkward_stack(2, 3, 2, 50'000);
  stack.mixed = true;
  EXPECT_TRUE(is_right(StackWorkload(stack)));
}

struct ConformanceDeterministic : OnDevice {
  void expect_same_bits(Stack stack) {
    settings.deterministic = true;
    settings.jit = Jit::kAsync;
    if (place() != Place::kCpu) stack.sum = smm::Sum::kOrdered;
    const StackWorkload workload(stack);
    std::vector<Array> results;
    for (const int threads : {1, 3, 2}) {
      settings.threads = threads;
      OwnRunner runner(settings, *device);
      const Operands operands(runner, workload);
      runner.run(workload, operands.at(0));
      results.push_back(operands.read_outputs()[0]);
      EXPECT_LE(workload.error({&results.back(), 1}), workload.tolerance());
      EXPECT_TRUE(same_bytes(results.front(), results.back()));
    }
  }
};

TEST_F(ConformanceDeterministic, SortedStack) {
  expect_same_bits(synthetic_stack(13, 11, 9, Pattern::kShort));
}

TEST_F(ConformanceDeterministic, UnsortedStack) { expect_same_bits(awkward_stack(23, 9, 17, 900)); }

TEST_F(ConformanceDeterministic, MixedStack) { expect_same_bits(mixed_stack({5, 13, 35}, 8e6)); }

TEST_F(ConformanceDeterministic, AFewLargeBlocks) { expect_same_bits(small_with_a_few_large()); }

TEST_F(ConformanceDeterministic, StackLongerThanOneSort) {
  Stack stack;
  for (int i = 0; i < 66'000; ++i) stack.add({2, 1, 1, i % 97, i % 89, i % 33'000 / 100 * 2});
  expect_same_bits(stack);
}

}  // namespace
}  // namespace smmforge::test
