// What planning refuses, and the parts of it that need no device.
#include <numeric>
#include <utility>

#include "generator/product/patch/cut.hpp"
#include "runtime/ops/product/patch_route.hpp"
#include "smmforge.hpp"
#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

struct Planning : testing::Test {
  Context context;
  BlockPattern a{{2, 3}, {4, 5}, {0, 2, 3}, {0, 1, 1}};
  BlockPattern b{{4, 5}, {6}, {0, 1, 2}, {0, 0}};
  BlockPattern c{{2, 3}, {6}, {0, 1, 2}, {0, 0}, {0, 12}};
  PlanOptions options{.c = &c};

  // The change is undone afterwards.
  template <class Value>
  void expect_refusal(Value& field, const std::type_identity_t<Value>& value,
                      const std::string& cause) {
    const Value before = std::exchange(field, value);
    EXPECT_THAT([&] { Plan<double>(context, a, b, options); }, fails_with(cause));
    field = before;
  }
};

TEST_F(Planning, CountsLengthsAndWork) {
  const smmforge_plan_info info = Plan<double>(context, a, b, options).info();
  EXPECT_THAT(
      (std::array{info.a_length, info.b_length, info.c_length, info.c_blocks, info.products}),
      testing::ElementsAre(33, 54, 30, 2, 3));
  EXPECT_EQ(info.flops, 2 * 33 * 6);
}

TEST_F(Planning, RefusesPatternsThatDoNotFitTogether) {
  expect_refusal(b.row_sizes[1], 7,
                 "block rows of b differ in size: after 1 equal ones come 5 and 7");
  expect_refusal(a.col_sizes, {4, 5, 1}, "there are 3 block columns of a, but 2 block rows of b");
  expect_refusal(c.row_sizes[0], 1, "block rows of c differ");
  expect_refusal(c.col_sizes[0], 1, "block columns of c differ");
}

TEST_F(Planning, RefusesAPatternThatIsNotWellFormed) {
  expect_refusal(a.columns[1], 0, "a has the block (0, 0) twice");
  expect_refusal(b.columns[1], 1, "a column of b is 1, but must be from 0 to 0");
  expect_refusal(a.row_starts[1], 4, "a.row_starts gives row 0 4 blocks, but there are 2 columns");
  expect_refusal(a.row_sizes[0], -1, "one of a.row_sizes is -1");
  expect_refusal(a.columns, {0}, "a column for each block");
  expect_refusal(c.offsets[1], 11, "two blocks of c overlap");
  expect_refusal(c.offsets[1], -1, "an offset of c is -1");
  expect_refusal(c.offsets[1], INT32_MAX - 2, "offsets are 32-bit");
  expect_refusal(options.index_base, 1, "row_starts begins with 0, but the index base is 1");
  expect_refusal(options.filter, -1, "filter is -1");
}

TEST_F(Planning, RefusesAResultPast32Bits) {
  const BlockPattern column{{32768, 32768}, {1}, {0, 1, 2}, {0, 0}};
  const BlockPattern row{{1}, {32768}, {0, 1}, {0}};
  EXPECT_THAT([&] { Plan<float>(context, column, row); },
              fails_with("c needs 2147483648 elements"));
}

// All of C would have 211,600,000,000.
TEST_F(Planning, StopsCountingAResultOnceItIsTooLarge) {
  constexpr int kBlocks = 20'000;
  const std::vector sizes(kBlocks, 23);
  std::vector<int> rising(kBlocks + 1);
  std::iota(rising.begin(), rising.end(), 0);
  const BlockPattern column{sizes, {1}, rising, std::vector(kBlocks, 0)};
  const BlockPattern row{{1}, sizes, {0, kBlocks}, {rising.begin(), rising.end() - 1}};
  EXPECT_THAT([&] { Plan<double>(Context(SMMFORGE_BACKEND_CPU, 1), column, row); },
              fails_with("c needs 2147740000 elements or more"));
}

TEST_F(Planning, TakesABufferOfTheLargestLength) {
  const BlockPattern one{{2}, {2}, {0, 1}, {0}};
  BlockPattern far = one;
  far.offsets = {INT32_MAX - 4};
  EXPECT_EQ(Plan<double>(context, far, one).info().a_length, INT32_MAX);
}

TEST_F(Planning, RefusesASidePast32Bits) {
  const BlockPattern wide{{4, 5}, std::vector(1 << 16, 1 << 15), {0, 0, 0}};
  expect_refusal(b, wide, "the sum of b.col_sizes is 2147483648");
}

TEST_F(Planning, RunRefusesOverlapAndAnotherContext) {
  const Plan<double> plan(context, a, b);
  std::vector<double> values(200);
  double* const at = values.data();
  EXPECT_THAT([&] { plan.run(1, at, at + 100, 0, at + 32); }, fails_with("a and c overlap"));
  EXPECT_THAT([&] { plan.run(1, at, nullptr, 0, at + 33); }, fails_with("b is NULL"));
  EXPECT_THAT(
      [&] {
        check(smmforge_plan_run(Context().get(), plan.get(), nullptr, at, at, nullptr, at + 100,
                                nullptr, nullptr, nullptr));
      },
      fails_with("another context"));
}

TEST(Pieces, OfABlockAreAsFewAndAsEvenAsMayBe) {
  const auto lengths = [](int size, Type type) {
    std::vector<int> all;
    for (const auto& [units, cut] : patch::cut_side(std::array{size}, type)) {
      for (const patch::Piece& piece : cut.pieces) all.push_back(piece.length);
    }
    return all;
  };
  EXPECT_THAT(lengths(32, Type::kF64), testing::ElementsAre(32));
  EXPECT_THAT(lengths(32, Type::kC128), testing::ElementsAre(16, 16));
  EXPECT_THAT(lengths(35, Type::kF64), testing::ElementsAre(11, 24));
  EXPECT_THAT(lengths(0, Type::kF64), testing::IsEmpty());
}

TEST(Pieces, AreCountedAsTheyAreCut) {
  const std::vector sizes{5, 70, 0, 13, 5, 35, 70, 5};
  const patch::PieceCounts counts(ops::count_sizes(sizes), Type::kF64);
  std::map<int, int64_t> wanted;
  for (const auto& [units, cut] : patch::cut_side(sizes, Type::kF64))
    wanted[units] = std::ssize(cut.pieces);
  EXPECT_EQ(counts.by_units, wanted);
  EXPECT_EQ(counts.of_depth, std::ssize(patch::cut_depth(sizes, Type::kF64).pieces));
  EXPECT_EQ(counts.quads, 0);
  EXPECT_EQ(patch::PieceCounts({{0, 1}, {21, 3}, {47, 2}}, Type::kF64).quads, 6);
}

TEST(Jobs, CutOnlyTheLastRoundAndOnlyIfPatchesAreLong) {
  const auto jobs = [](int patches, double cycles) {
    const auto [whole, cut, parts] = ops::product::cut_into_jobs(patches, 100, cycles);
    return std::array{whole, cut, parts};
  };
  EXPECT_THAT(jobs(325, 1e6), testing::ElementsAre(300, 25, 4));
  EXPECT_THAT(jobs(325, 1e3), testing::ElementsAre(325, 0, 1));
  EXPECT_THAT(jobs(300, 1e6), testing::ElementsAre(300, 0, 1));
}

}  // namespace
}  // namespace smmforge::test
