// Operations on matrices other than their product, against plain loops over dense ones.
#include "runtime/ops/matrix/algebra.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "runtime/ops/matrix/multiply.hpp"
#include "runtime/ops/matrix/scaling.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/workloads/elementwise_workload.hpp"

namespace smmforge::test {
namespace {

struct ConformanceAlgebra : OnDevice {
  using Number = ops::Number;
  using Symmetry = ops::Symmetry;

  // Column-major and square. Its elements are small whole numbers, so sums are exact.
  struct Dense {
    int side;
    std::vector<Number> values = std::vector<Number>(side * side);

    Number& at(int i, int j) { return values[i + j * side]; }
    Number at(int i, int j) const { return values[i + j * side]; }
    Number seen(const ops::Operand& as, int i, int j) const {
      const Number value = as.transposed ? at(j, i) : at(i, j);
      return as.conjugated ? std::conj(value) : value;
    }
  };

  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped()) queue = matrix_queue(context.emplace(settings), nullptr, Type::kC128);
  }

  Dense random_dense(Symmetry symmetry) {
    std::vector<int> owners;
    for (int block = 0; block < std::ssize(sizes); ++block)
      owners.insert(owners.end(), sizes[block], block);
    Dense dense{static_cast<int>(owners.size())};
    const uint64_t seed = random.below(1000);
    for (int j = 0; j < dense.side; ++j) {
      for (int i = 0; i < dense.side; ++i) {
        if (random_at(seed, owners[i] * sizes.size() + owners[j]) % 2 == 0)
          dense.at(i, j) = Number(random.below(9) - 4, random.below(9) - 4);
      }
    }
    for (int j = 0; j < dense.side && symmetry != Symmetry::kGeneral; ++j) {
      for (int i = j; i < dense.side; ++i) {
        const Number above = dense.at(j, i);
        const Number mirror = symmetry == Symmetry::kHermitian
                                  ? std::conj(above)
                                  : (symmetry == Symmetry::kSymmetric ? above : -above);
        dense.at(i, j) = i == j ? above + mirror : mirror;
      }
    }
    return dense;
  }

  ops::Matrix matrix_of(const Dense& dense, Symmetry symmetry = Symmetry::kGeneral) const {
    return from_dense(queue, Type::kC128, symmetry, sizes, sizes,
                      {dense.values.data(), 1, dense.side, ops::Memory::kHost});
  }

  static Dense dense_of(const ops::Matrix& matrix) {
    Dense dense{static_cast<int>(matrix.rows())};
    std::ranges::fill(dense.values, NAN);
    to_dense(matrix, {dense.values.data(), 1, dense.side, ops::Memory::kHost});
    return dense;
  }

  Symmetry any_symmetry() { return static_cast<Symmetry>(random.below(4)); }
  int rounds() const { return place() == Place::kShim ? 6 : 60; }

  std::vector<int> sizes{3, 0, 13, 1, 5, 2};
  Random random{1};
  std::optional<ops::Context> context;
  ops::Queue queue{};
};

TEST_F(ConformanceAlgebra, SumsAndScalarsMatchDenseOnes) {
  for (int round = 0; round < rounds(); ++round) {
    SCOPED_TRACE(round);
    const Symmetry usual = any_symmetry();
    const Number shift = random.chance(0.5) ? 0 : Number(2, random.below(2));
    std::vector<ops::Term> terms;
    Dense last = random_dense(usual);
    Dense expected{last.side};
    for (int i = 0; i < last.side; ++i) expected.at(i, i) = shift;
    for (int left = 1 + round % 6; left > 0; --left) {
      const Symmetry symmetry = random.chance(0.8) ? usual : any_symmetry();
      last = random_dense(symmetry);
      terms.push_back({Number(random.below(4) - 1, random.below(4) == 3 ? 1 : 0),
                       {matrix_of(last, symmetry), random.chance(0.5), random.chance(0.5)}});
      for (int e = 0; e < std::ssize(last.values); ++e) {
        expected.values[e] +=
            terms.back().factor * last.seen(terms.back().operand, e % last.side, e / last.side);
      }
    }
    const ops::Matrix all = sum(terms, {.shift = shift});
    ASSERT_EQ(dense_of(all).values, expected.values);

    Number diagonal = 0;
    Number inner = 0;
    double squares = 0;
    double largest = 0;
    double largest_row = 0;
    ops::Bounds discs{HUGE_VAL, -HUGE_VAL};
    for (int i = 0; i < last.side; ++i) {
      double row = 0;
      for (int j = 0; j < last.side; ++j) {
        inner += std::conj(expected.at(i, j)) * last.at(i, j);
        squares += std::norm(expected.at(i, j));
        largest = std::max(largest, std::abs(expected.at(i, j)));
        row += std::abs(expected.at(i, j));
      }
      const Number centre = expected.at(i, i);
      diagonal += centre;
      largest_row = std::max(largest_row, row);
      discs = {std::min(discs.lower, centre.real() - row + std::abs(centre)),
               std::max(discs.upper, centre.real() + row - std::abs(centre))};
    }
    EXPECT_EQ(trace(all), diagonal);
    EXPECT_EQ(dot(all, terms.back().operand.matrix), inner);
    EXPECT_NEAR(norm(all), std::sqrt(squares), 1e-11);
    EXPECT_NEAR(norm(all, ops::Norm::kLargestElement), largest, 1e-12);
    EXPECT_NEAR(norm(all, ops::Norm::kLargestRowSum), largest_row, 1e-11);
    EXPECT_NEAR(gershgorin_bounds(all).lower, discs.lower, 1e-11);
    EXPECT_NEAR(gershgorin_bounds(all).upper, discs.upper, 1e-11);
  }
}

// A GPU takes these blocks in groups, of which the last is not full. Some blocks are empty, and the
// squares of the others leave a double's range unless the scale is 1.
TEST_F(ConformanceAlgebra, SumsOfSmallBlocksHaveTheRightElementsAndNorms) {
  sizes = {13, 5, 0, 5, 1, 9, 2, 0, 7, 5, 5};
  for (const double scale : {1.0, 0x1p-700, 0x1p700}) {
    std::vector<ops::Term> terms;
    Dense expected{std::reduce(sizes.begin(), sizes.end())};
    for (const int count : {1, 2, 3}) {
      Dense dense = random_dense(Symmetry::kGeneral);
      const Number factor = scale * Number(count, count - 1);
      terms.push_back({factor, matrix_of(dense)});
      for (size_t e = 0; e < dense.values.size(); ++e)
        expected.values[e] += factor * dense.values[e];
      const ops::Matrix all = sum(terms);
      ASSERT_EQ(dense_of(all).values, expected.values) << count << " terms times " << scale;

      const ops::HostPattern pattern = pattern_on_host(all);
      std::vector<Number> values(pattern.length);
      to_blocks(all, values.data(), ops::Memory::kHost);
      std::vector<double> norms(pattern.count());
      queue.backend().download(norms.data(), all.block_norms(), norms.size() * sizeof(double),
                               queue.stream);
      pattern.each_block([&](int row, int at) {
        double squares = 0;
        for (int e = 0; e < pattern.block_length(row, at); ++e)
          squares += std::norm(values[pattern.offsets[at] + e] / scale);
        EXPECT_NEAR(norms[at] / scale, std::sqrt(squares), 1e-11) << at;
      });
    }
  }
}

TEST_F(ConformanceAlgebra, AnInfiniteFactorReachesOnlyTheBlocksOfItsTerm) {
  sizes = {4, 4};
  Dense upper{8};
  Dense lower{8};
  upper.at(0, 0) = 1;
  lower.at(7, 7) = 3;
  EXPECT_EQ(dense_of(ops::sum({{HUGE_VAL, matrix_of(upper)}, {2, matrix_of(lower)}})).at(7, 7),
            6.0);
}

TEST_F(ConformanceAlgebra, ProductsWithDenseColumnsMatchPlainLoops) {
  for (int round = 0; round < rounds(); ++round) {
    const Symmetry symmetry = any_symmetry();
    const Dense dense = random_dense(symmetry);
    const ops::Operand a(matrix_of(dense, symmetry), random.chance(0.5), random.chance(0.5));
    const Dense x = random_dense(Symmetry::kGeneral);
    Dense y = random_dense(Symmetry::kGeneral);
    const int columns = std::array{1, 3, 9}.at(round % 3);
    const Number beta = round % 2 * 3;
    Dense expected = y;  // whose rows are the columns that are multiplied
    for (int e = 0; e < columns * x.side; ++e) {
      const auto [j, i] = std::div(e, x.side);
      expected.at(j, i) *= beta;
      if (beta == 0.0) y.at(j, i) = NAN;
      for (int k = 0; k < x.side; ++k)
        expected.at(j, i) += Number(2, 1) * dense.seen(a, i, k) * x.at(k, j);
    }
    multiply_dense({2, 1}, a, {x.values.data(), 1, x.side, ops::Memory::kHost}, beta,
                   {y.values.data(), y.side, 1, ops::Memory::kHost}, columns);
    ASSERT_EQ(y.values, expected.values) << "round " << round;
  }
}

TEST_F(ConformanceAlgebra, TheWorkloadsOfTheTunerAreRight) {
  const CaseOptions options{.type = Type::kC64, .streamed_bytes = 1 << 15};
  for (const Case& each : elementwise_cases(read_input("13,5"), options))
    EXPECT_TRUE(is_right(*each.make())) << each.name;
}

TEST_F(ConformanceAlgebra, NormsAndTheFilterHoldOverTheWholeRange) {
  sizes = {1, 2};
  Dense dense{3};
  for (const double scale : {1e-300, 1.0, 1e300}) {
    dense.at(0, 0) = 12 * scale;
    dense.at(1, 1) = 3 * scale;
    dense.at(2, 1) = {0, 4 * scale};
    const ops::Matrix matrix = matrix_of(dense);
    EXPECT_EQ(matrix.blocks(), 2);
    EXPECT_NEAR(norm(matrix) / scale, 13, 1e-13);
    EXPECT_EQ(filtered(matrix, 4.9 * scale).blocks(), 2);
    EXPECT_EQ(filtered(matrix, 5.1 * scale).blocks(), 1);
  }
  dense.at(1, 1) = NAN;
  EXPECT_EQ(filtered(matrix_of(dense), 1e308).blocks(), 1);
  for (const auto kind :
       {ops::Norm::kFrobenius, ops::Norm::kLargestElement, ops::Norm::kLargestRowSum})
    EXPECT_TRUE(std::isnan(norm(matrix_of(dense), kind)));
}

TEST_F(ConformanceAlgebra, PowersOfTwoScaleAndRoundExactly) {
  sizes = {1};

  for (const Type type : {Type::kC128, Type::kC64}) {
    if (type == Type::kC64 && place() == Place::kShim) continue;
    const ops::Matrix x = with_type(type, [&]<class T>(T /*zero*/) {
      const T value = narrowed<T>({5.3125, -0.4375});
      return from_dense(queue, type, Symmetry::kGeneral, sizes, sizes,
                        {&value, 1, 1, ops::Memory::kHost});
    });
    EXPECT_EQ(trace(rounded_to_power_of_two(x, -2)), Number(5.25, -0.5));
    const int far = is_double(type) ? 1060 : 140;
    EXPECT_EQ(trace(times_power_of_two(times_power_of_two(x, -far), far)), trace(x));
  }
}

// The eigenvalues of a chain of n are 2 cos(pi k / (n + 1)).
TEST_F(ConformanceAlgebra, LanczosFindsTheEndsOfASpectrum) {
  Dense chain{std::accumulate(sizes.begin(), sizes.end(), 0)};
  for (int i = 1; i < chain.side; ++i) chain.at(i - 1, i) = -(chain.at(i, i - 1) = {0, 1});
  const ops::Matrix matrix = ops::sum({{1, matrix_of(chain, Symmetry::kHermitian)}}, {.shift = 5});
  const double half_width = 2 * std::cos(std::numbers::pi / (chain.side + 1));
  const ops::Bounds bounds = lanczos_bounds(matrix, 1e-6, 100);
  EXPECT_TRUE(bounds.converged);
  EXPECT_NEAR(bounds.lower, 5 - half_width, 1e-9);
  EXPECT_NEAR(bounds.upper, 5 + half_width, 1e-9);
  EXPECT_FALSE(lanczos_bounds(matrix, 1e-6, 3).converged);
  EXPECT_NEAR(lanczos_bounds(identity(matrix, Symmetry::kGeneral, 7), 0, 100).upper, 7, 1e-13);
}

TEST_F(ConformanceAlgebra, APatternThatComesAgainIsNotPlannedAgain) {
  const Dense dense = random_dense(Symmetry::kSymmetric);
  for (const double filter : {0.0, 600.0}) {
    for (const bool first : {true, false}) {
      const ops::Matrix x = matrix_of(dense, Symmetry::kSymmetric);
      ops::ProductReport report;
      multiply(x, x, {.symmetry = Symmetry::kSymmetric, .filter = {filter}}, &report);
      EXPECT_EQ(report.planned, first) << "with a filter of " << filter;
    }
  }
}

}  // namespace
}  // namespace smmforge::test
