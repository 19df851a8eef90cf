// What matrices promise besides the right values.
#include <numeric>

#include "smmforge_matrix.hpp"
#include "tests/support/matrix_cases.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/data/product_recipe.hpp"

namespace smmforge::test {
namespace {

using testing::ElementsAre;
using Doubles = BlockMatrix<double>;

using ConformanceMatrix = OnDevice;

model::Product by_route(int route, double filter = 0) {
  model::Product product;
  product.options.route = route;
  product.options.filter = filter;
  return product;
}

TEST_F(ConformanceMatrix, WorksAnExampleByHandAndOutlivesItsContext) {
  const std::array<double, 9> values{1, 2, 0, 3, 4, 0, 5, 6, 7};
  const Doubles a = Doubles::from_dense(Context(), {{2, 1}}, values.data());
  EXPECT_EQ(a.info().blocks, 3);
  smmforge_multiply_report report{};
  const Doubles c = multiply(a, a, {.alpha = 2, .beta = -1, .c = &a}, &report);
  EXPECT_THAT(c.to_dense(), ElementsAre(13, 18, 0, 27, 40, 0, 111, 146, 91));
  EXPECT_EQ(report.flops, 16 + 8 + 4 + 2);
  EXPECT_THAT((a - a.transposed()).shifted(1).to_dense(),
              ElementsAre(1, -1, -5, 1, 1, -6, 5, 6, 1));
  EXPECT_THAT((0.5 * (a + a)).filtered(7.5).to_blocks().values, ElementsAre(5, 6));
  EXPECT_EQ(std::tuple(a.trace(), a.dot(a), a.norm(SMMFORGE_NORM_LARGEST_ROW_SUM)),
            std::tuple(12, 140, 12));
  std::array<double, 3> y{};
  a.apply(1, 1, values.data(), 0, y.data(), SMMFORGE_OP_TRANSPOSE);
  EXPECT_THAT(y, ElementsAre(5, 11, 17));
}

TEST_F(ConformanceMatrix, NamesWhatIsWrong) {
  const Context context;
  const auto making = [&](const MatrixShape& shape, const HostBlocks<double>& blocks) {
    return [&context, shape, blocks] { Doubles::from_blocks(context, shape, blocks.view()); };
  };
  EXPECT_THAT(making({{1, -1}}, {{0, 0, 0}}), fails_with("row_sizes is -1"));
  EXPECT_THAT(making({{1, 1}}, {{0, INT32_MAX, 1}, {0}, {1}}),
              fails_with("row_starts gives row 0"));
  EXPECT_THAT(making({{1, 1}}, {{0, 1, 1}, {2}, {1}}), fails_with("a column of blocks is 2"));
  EXPECT_THAT(making({{1, 1}}, {{0, 2, 2}, {1, 1}, {1, 1}}), fails_with("(0, 1) twice"));
  EXPECT_THAT(making({{1, 1}}, {{0, 1, 1}, {1}}), fails_with("values is NULL"));
  EXPECT_THAT(making({{1, 1}, {1, 1}, SMMFORGE_SYMMETRIC}, {{0, 0, 1}, {0}, {1}}),
              fails_with("diagonal"));
  EXPECT_THAT(making({{1, 2}, {2, 1}, SMMFORGE_SYMMETRIC}, {{0, 0, 0}}), fails_with("block rows"));

  const std::vector<double> ones(6, 1);
  const Doubles wide = Doubles::from_dense(context, {{2}, {1, 2}}, ones.data());
  const Doubles foreign = Doubles::from_dense(Context(), {{2}, {1, 2}}, ones.data());
  EXPECT_THAT([&] { multiply(wide, wide); }, fails_with("block columns of a"));
  EXPECT_THAT([&] { wide.shifted(1); }, fails_with("shifted"));
  EXPECT_THAT([&] { wide.filtered(NAN); }, fails_with("filter is nan"));
  EXPECT_THAT([&] { wide.dot(foreign); }, fails_with("different contexts"));
  EXPECT_THAT([&] { multiply(wide, wide.transposed(), {.keep_pattern = true}); },
              fails_with("no c"));
  smmforge_matrix* result = const_cast<smmforge_matrix*>(wide.get());
  EXPECT_EQ(smmforge_matrix_multiply(wide.get(), nullptr, nullptr, nullptr, &result, nullptr),
            SMMFORGE_INVALID_ARGUMENT);
  EXPECT_EQ(result, nullptr);
}

TEST_F(ConformanceMatrix, PlansAPatternOnce) {
  const Context context;
  MatrixCases cases(context, *device, 1);
  model::Matrix a = cases.matrix(Type::kF64, SMMFORGE_GENERAL, {5, 5, 5, 5}, {5, 5, 5, 5}, 0.6);
  for (const int planned : {1, 0, 0}) {
    for (auto& [at, block] : a.blocks) block.at(0, 0) += 1;
    smmforge_multiply_report report{sizeof report};
    const MatrixHandle fresh = cases.upload(a);
    EXPECT_EQ(difference(cases.download(multiplied(fresh, fresh, {}, {}, &report)),
                         model::multiply(a, a, {}).matrix),
              "");
    EXPECT_EQ(report.planned, planned);
  }
}

TEST_F(ConformanceMatrix, FiltersOverTheWholeRangeUnlessAskedForFloats) {
  const Context context;
  const auto single = [&](double value) { return Doubles::from_dense(context, {{1}}, &value); };
  EXPECT_EQ(multiply(single(0x1p-600), single(0x1p590), {.filter = 1e-9}).trace(), 0x1p-10);
  EXPECT_EQ(
      multiply(single(1e-200), single(1e170), {.filter = 1e-9, .keep_small = true}).info().blocks,
      0);
  EXPECT_EQ(
      multiply(single(1e-25), single(1e18), {.filter = 1e-9, .in_floats = true}).info().blocks, 0);
}

TEST_F(ConformanceMatrix, KeepsANanOrAnInfinityToTheBlocksThatMeetItOnEveryRoute) {
  const Context context;
  MatrixCases cases(context, *device, 2);
  const std::vector<int> sizes{5, 3, 5, 5, 3, 5};
  for (const double bad : {double{NAN}, HUGE_VAL}) {
    model::Matrix a = cases.matrix(Type::kF64, SMMFORGE_GENERAL, sizes, sizes, 1);
    for (const auto& at : {std::pair{2, 0}, {2, 4}, {0, 1}, {5, 1}}) a.blocks.erase(at);
    a.block(1, 2).at(1, 1) = bad;
    const model::Block expected = model::multiply(a, a, {}).matrix.dense();
    const MatrixHandle on_a = cases.upload(a);
    for (int route = 0; route <= SMMFORGE_ROUTE_DENSE; ++route) {
      const model::Block got = cases.download(multiplied(on_a, on_a, {}, by_route(route))).dense();
      EXPECT_TRUE(std::ranges::equal(got.values, expected.values,
                                     [](auto x, auto y) {
                                       return std::isfinite(y.real()) ? std::abs(x - y) < 1e-12
                                                                      : !std::isfinite(x.real());
                                     }))
          << bad << " on route " << route;
    }
  }
}

// The blocks of one superblock differ by decades, so the filter cuts through most of its products.
TEST_F(ConformanceMatrix, AppliesTheExactFilterToEachBlockOfASuperblock) {
  setenv("SMMFORGE_JIT", "sync", 1);
  const Context context;
  MatrixCases cases(context, *device, 4);
  for (const std::vector<int>& sizes :
       {repeated({13, 5, 5}, 12), std::vector{1, 2, 0, 20, 3, 14, 2, 2, 21, 0, 48, 8, 8, 8}}) {
    model::Matrix a = cases.matrix(Type::kF64, SMMFORGE_GENERAL, sizes, sizes, 0.8, 4);
    const model::Product how = by_route(SMMFORGE_ROUTE_DENSE, 0.1);
    const model::Result expected = model::multiply(a, a, how);
    ASSERT_FALSE(expected.is_close_call);
    ASSERT_LT(expected.flops, 0.8 * model::multiply(a, a, {}).flops);
    model::Product keeping = how;
    keeping.options.keep_small = 1;
    const MatrixHandle on_a = cases.upload(a);
    smmforge_multiply_report report{sizeof report};
    const model::Matrix got = cases.download(multiplied(on_a, on_a, {}, keeping, &report));
    EXPECT_EQ(report.route, place() == Place::kCpu ? SMMFORGE_ROUTE_STACKS : SMMFORGE_ROUTE_DENSE);
    EXPECT_EQ(got.blocks.size(), expected.matrix.blocks.size());
    EXPECT_TRUE(std::ranges::equal(got.dense().values, expected.matrix.dense().values,
                                   [](auto x, auto y) { return std::abs(x - y) < 1e-12; }));
  }
}

// With no block absent, only a mask can bring a zero to the infinity.
TEST_F(ConformanceMatrix, KeepsAnInfinityFromTheZerosOfAMask) {
  const Context context;
  const auto matrix = [&](std::array<double, 4> values) {
    return Doubles::from_dense(context, {{1, 1}}, values.data());
  };
  const Doubles c = multiply(matrix({1, 1e-3, 1, 1}), matrix({1e-3, 1, 1, HUGE_VAL}),
                             {.filter = 1e-4, .route = SMMFORGE_ROUTE_DENSE});
  EXPECT_THAT(c.to_dense(), ElementsAre(1 + 1e-3, 1, HUGE_VAL, HUGE_VAL));
}

TEST_F(ConformanceMatrix, GivesTheSameBitsBeforeAndAfterItsOwnKernelsArrive) {
  if (place() == Place::kCpu) GTEST_SKIP() << "the CPU compiles nothing";
  const auto results = [&](const char* jit) {
    setenv("SMMFORGE_JIT", jit, 1);
    const Context context;
    MatrixCases cases(context, *device, 3);
    std::vector<std::vector<model::Number>> all;
    const bool few = place() == Place::kShim;
    for (const Type type : std::span(kTypes).first(few ? 1 : 4)) {
      const std::vector<int> sizes =
          few ? std::vector(5, 13) : std::vector{23, 23, 5, 23, 23, 23, 5, 23, 23, 5, 23, 23};
      model::Matrix a = cases.matrix(type, SMMFORGE_GENERAL, sizes, sizes, 0.7, 3);
      for (auto& [at, block] : a.blocks) {
        for (model::Number& value : block.values) value /= 3;  // so that sums round
      }
      const MatrixHandle on_a = cases.upload(a);
      for (int route = 0; route <= SMMFORGE_ROUTE_DENSE; ++route) {
        for (const double filter : {0.0, 0.01})
          all.push_back(
              cases.download(multiplied(on_a, on_a, {}, by_route(route, filter))).dense().values);
      }
    }
    return all;
  };
  const auto generic = results("off");
  const auto own = results("sync");
  for (size_t i = 0; i < own.size(); ++i)
    EXPECT_TRUE(generic[i] == own[i])
        << "type " << i / 8 << ", route " << i / 2 % 4 << ", filtered " << i % 2;
}

// The square of a band of blocks, each a multiple of the first, is known from one block product.
TEST_F(ConformanceMatrix, SquaresMoreThan2To31Elements) {
  if (place() != Place::kGpu || device->memory().free < 60UL << 30)
    GTEST_SKIP() << "it needs a large GPU";
  constexpr int kSide = 32;
  constexpr int kLength = kSide * kSide;
  constexpr int kRows = 1'100'000;
  constexpr int kKinds = 7;
  std::vector<float> values(size_t{kKinds} * kLength);
  for (int e = 0; e < std::ssize(values); ++e) {
    const int kind = e / kLength;
    values[e] = static_cast<float>((1 + kind) * (e % kLength % 5 - 2));
  }
  const auto factor = [](int row, int col) {
    return col < kRows ? 1 + (row + 3 * col) % kKinds : 0;
  };
  HostBlocks<float> band{{0}, {}, values};
  std::vector<int64_t> offsets;
  for (int row = 0; row < kRows; ++row) {
    for (int col = row; col < std::min(row + 2, kRows); ++col) {
      band.columns.push_back(col);
      offsets.push_back(int64_t{factor(row, col) - 1} * kLength);
    }
    band.row_starts.push_back(static_cast<int>(offsets.size()));
  }
  smmforge_block_csr csr = band.view();
  csr.offsets = offsets.data();
  const Context context;
  const auto a = BlockMatrix<float>::from_blocks(context, {std::vector(kRows, kSide)}, csr);
  ASSERT_GT(a.info().length, 1L << 31);
  const auto square = a * a;
  ASSERT_EQ(square.info().blocks, 3L * kRows - 3);

  // Every element counts in the product with this vector, and all sums are exact.
  std::vector<float> x(size_t{kRows} * kSide);
  for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(1 + i % kSide % 3);
  std::vector<float> y(x.size());
  square.apply(1, 1, x.data(), 0, y.data());
  std::array<float, kSide> twice{};
  for (int i = 0; i < kSide; ++i) {
    for (int k = 0; k < kLength; ++k)
      twice.at(i) += values[i + k % kSide * kSide] * values[k] * x[k / kSide];
  }
  int64_t wrong = 0;
  for (int row = 0; row < kRows; ++row) {
    const auto in_row = [&](int r) { return factor(r, r) + factor(r, r + 1); };
    const auto weight =
        static_cast<float>(factor(row, row) * in_row(row) + factor(row, row + 1) * in_row(row + 1));
    for (int i = 0; i < kSide; ++i) wrong += y[size_t{1} * row * kSide + i] != weight * twice.at(i);
  }
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace smmforge::test
