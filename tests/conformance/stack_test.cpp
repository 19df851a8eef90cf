#include "generator/core/error.hpp"
#include "runtime/core/params/record.hpp"
#include "runtime/ops/stacks/multiply.hpp"
#include "tests/support/device_vector.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/data/synthetic.hpp"
#include "tuning/workloads/registry.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge::test {
namespace {

using ConformanceStack = OnDevice;

Stack with_normal_b(Stack stack) {
  stack.transpose_limit = smm::kNeverTransposed;
  return stack;
}

TEST_F(ConformanceStack, MultipliesCommonAndPrimeShapes) {
  for (const auto& [m, n, k] : {std::array{1, 1, 1},
                                {5, 5, 5},
                                {13, 13, 5},
                                {23, 23, 23},
                                {22, 32, 22},
                                {7, 11, 47},
                                {45, 45, 45}}) {
    EXPECT_TRUE(is_right(StackWorkload(awkward_stack(m, n, k, 75))));
    EXPECT_NE(source, ParameterSource::kGeneric);
  }
}

TEST_F(ConformanceStack, MultipliesBlocksLargerThanATile) {
  EXPECT_TRUE(is_right(StackWorkload(awkward_stack(101, 5, 5, 9))));
  EXPECT_TRUE(is_right(StackWorkload(with_normal_b(awkward_stack(1024, 1024, 2, 2)))));
  EXPECT_TRUE(is_right(StackWorkload(with_normal_b(awkward_stack(3, 5, 1024, 3)))));
  EXPECT_TRUE(is_right(StackWorkload(with_normal_b(awkward_stack(97, 131, 83, 5)))));
  EXPECT_TRUE(is_right(StackWorkload(with_normal_b(awkward_stack(13, 13, 301, 9)))));
}

TEST_F(ConformanceStack, ScalesByAlphaInEveryTypeAndLayout) {
  for (const Type type : kTypes) {
    const std::complex<double> alpha(-0.75, is_complex(type) ? 0.5 : 0);
    const Stack stack = awkward_stack(19, 10, 9, 41, type);
    EXPECT_TRUE(is_right(StackWorkload(stack, alpha, 0)));
    EXPECT_TRUE(is_right(StackWorkload(with_normal_b(stack), alpha, 1)));
  }
}

TEST_F(ConformanceStack, TakesAnyLength) {
  for (const int count : {1, 2, 31, 32, 33, 257, 5003}) {
    EXPECT_TRUE(is_right(StackWorkload(awkward_stack(6, 9, 5, count)))) << count;
  }
}

// In DBCSR's binned order runs are short, and a block of C comes back later in the stack.
TEST_F(ConformanceStack, TakesABinnedStack) {
  const Stack stack = synthetic_stack(2, 16, 2, Pattern::kBinned, 1.4e6);
  EXPECT_FALSE(std::ranges::is_sorted(stack.entries, {}, &StackEntry::c));
  EXPECT_TRUE(is_right(StackWorkload(stack)));
}

TEST_F(ConformanceStack, TakesRunsOfOneEntry) {
  Stack stack = awkward_stack(23, 23, 23, 4000);
  Random(5).shuffle(stack.entries);
  const StackWorkload workload(stack);
  const Problem problem = workload.problem();
  EXPECT_TRUE(is_right(
      workload, {problem, smm::family().heuristic(problem, CallSize::kLong, device->info())}));
}

TEST_F(ConformanceStack, TakesAnyOrder) {
  Stack stack = synthetic_stack(9, 9, 4, Pattern::kShort);
  EXPECT_TRUE(is_right(StackWorkload(stack)));
  Random(5).shuffle(stack.entries);
  EXPECT_TRUE(is_right(StackWorkload(stack)));
  for (StackEntry& entry : stack.entries) entry.c = 1;
  EXPECT_TRUE(is_right(StackWorkload(stack)));
}

TEST_F(ConformanceStack, GenericKernelTakesRandomShapes) {
  settings.jit = Jit::kOff;
  Random random(7);
  for (int i = 0; i < 60; ++i) {
    const auto side = [&] { return 1 + random.below(random.chance(0.2) ? 90 : 20); };
    const std::array sides{side(), side(), side()};
    const Stack stack = awkward_stack(sides[0], sides[1], sides[2], side(), kTypes[i % 4], i);
    EXPECT_TRUE(is_right(StackWorkload(i % 3 == 0 ? with_normal_b(stack) : stack, 2)));
  }
}

TEST_F(ConformanceStack, ReadsNoOperandWithAnAlphaOfZero) {
  const ops::Context context(settings);
  const DeviceVector<double> data(*device, {NAN, NAN, 5});
  const DeviceVector<int> entry(*device, {0, 1, 2});
  const std::array task{1, 1, 1, 0, 1, 2};
  const ops::StackOperands operands{data.get(), data.get(), data.get(), 0};
  ops::multiply_stack(context,
                      ops::UniformStack{.m = 1, .n = 1, .k = 1, .entries = entry.get(), .count = 1},
                      operands, nullptr);
  ops::multiply_stack(context, ops::MixedStack{.tasks = task.data(), .count = 1}, operands,
                      nullptr);
  EXPECT_EQ(data.read()[2], 5);
}

TEST_F(ConformanceStack, SumsByRunsWithAnyOfTheTunersChoices) {
  if (place() == Place::kCpu) GTEST_SKIP() << "the CPU has one way to sum";
  const std::vector<Case> cases = suite_named("runs").cases(read_input("7x5x6"), {.first = 300});
  const auto workload = cases.at(0).make();
  ASSERT_EQ(describe(cases[0].problem), "smm 7x5x6 f64 normal runs");
  std::vector<Variant> variants = covering_variants(cases[0].problem, 3);
  if (place() == Place::kShim) variants.resize(2);
  for (const Variant& variant : variants) {
    EXPECT_TRUE(is_right(*workload, variant));
    EXPECT_EQ(source, ParameterSource::kExact);
  }
}

// Runs end inside the groups of entries that share a step, and so do the teams' shares.
TEST_F(ConformanceStack, PacksTheLastColumnsOfSeveralEntries) {
  if (place() == Place::kCpu) GTEST_SKIP() << "it is about tensor cores";
  for (const auto& [stack, params] :
       {std::pair(awkward_stack(13, 13, 5, 3001), "tile_m=2,tile_n=2,depth=1,batch=8"),
        {awkward_stack(32, 16, 9, 1501), "tile_m=4,tile_n=2,depth=2,skew=1"},
        {with_normal_b(awkward_stack(7, 9, 22, 1501, Type::kC128)), "tile_n=2,depth=3"}}) {
    const StackWorkload workload(stack, 1.5);
    const Problem problem = workload.problem();
    const Config config =
        config_in(text("math=mma16,teams=8,pack=1,{}", params), problem, gpu_of_arch(90));
    if (objection({problem, config}, device->info())) GTEST_SKIP() << "it needs an H100's kind";
    EXPECT_TRUE(is_right(workload, {problem, config}));
  }
}

// A team has all the rows of an operand or only some, and its threads do not divide the chunks.
TEST_F(ConformanceStack, StagesBlocksOfOddSides) {
  if (place() == Place::kCpu) GTEST_SKIP() << "the CPU stages nothing";
  for (const auto& [stack, params] :
       {std::pair(awkward_stack(41, 35, 29, 40), "tile_m=3,tile_n=3,warps_m=2,warps_n=2,depth=4"),
        {with_normal_b(awkward_stack(69, 67, 23, 20)),
         "tile_m=3,tile_n=5,warps_m=2,warps_n=1,depth=3"}}) {
    const StackWorkload workload(stack, 1.5);
    const Problem problem = workload.problem();
    const Config config = config_in(text("math=mma16,teams=4,load=async,stages=2,{}", params),
                                    problem, gpu_of_arch(90));
    ASSERT_FALSE(objection({problem, config}, gpu_of_arch(90))) << params;
    if (objection({problem, config}, device->info())) GTEST_SKIP() << "it needs an H100's kind";
    EXPECT_TRUE(is_right(workload, {problem, config}));
  }
}

struct ConformanceStackTunables : OnDevice {
  void expect_each_value_right(const Stack& stack) {
    const StackWorkload workload(stack, 1.5);
    const std::vector<Variant> variants = covering_variants(workload.problem(), 11);
    EXPECT_GT(variants.size(), 2U);
    for (const Variant& variant : variants) EXPECT_TRUE(is_right(workload, variant));
  }
};

TEST_F(ConformanceStackTunables, OddBlocks) {
  expect_each_value_right(awkward_stack(23, 21, 19, 150));
}

TEST_F(ConformanceStackTunables, TinyBlocks) {
  expect_each_value_right(awkward_stack(5, 3, 7, 700, Type::kF32));
}

TEST_F(ConformanceStackTunables, ComplexBlocksWithNormalB) {
  expect_each_value_right(with_normal_b(awkward_stack(33, 17, 10, 45, Type::kC128)));
}

}  // namespace
}  // namespace smmforge::test
