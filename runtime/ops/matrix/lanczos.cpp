// The ends of a spectrum by Lanczos's recurrence (J. Res. Nat. Bur. Standards 45, 1950). Its
// vectors lose their orthogonality only as Ritz values converge, so the ends need no
// reorthogonalisation.
#include <cmath>
#include <limits>
#include <random>
#include <utility>

#include "runtime/ops/matrix/algebra.hpp"
#include "runtime/ops/matrix/dense.hpp"
#include "runtime/ops/matrix/scaling.hpp"
#include "runtime/ops/matrix/symmetry.hpp"

namespace smmforge::ops {
namespace {

// A symmetric tridiagonal matrix. beside[i] joins rows i and i + 1, and the last one leads out.
struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> beside;

  struct Ritz {
    double value;
    double residual;
  };

  // The pivots of x - sign * T, as far as they are positive.
  std::vector<double> pivots(double x, double sign) const {
    std::vector<double> all;
    for (size_t i = 0; i < diagonal.size(); ++i) {
      const double pivot =
          x - sign * diagonal[i] - (i == 0 ? 0 : beside[i - 1] / all.back() * beside[i - 1]);
      if (!(pivot > 0)) break;
      all.push_back(pivot);
    }
    return all;
  }

  // The greatest eigenvalue of sign * T. Above it all pivots are positive.
  Ritz end(double sign) const {
    double reach = std::numeric_limits<double>::min();
    for (size_t i = 0; i < diagonal.size(); ++i)
      reach = std::max(reach, std::abs(diagonal[i]) + 2 * beside[i]);
    double low = -2 * reach;
    double high = 2 * reach;
    for (int halving = 0; halving < std::numeric_limits<double>::digits; ++halving) {
      const double middle = (low + high) / 2;
      (pivots(middle, sign).size() == diagonal.size() ? high : low) = middle;
    }
    return {sign * high, beside.back() * last_component(pivots(high, sign))};
  }

  // Of the eigenvector, by a step of inverse iteration from the first unit vector.
  double last_component(const std::vector<double>& pivots) const {
    std::vector<double> vector{1};
    for (size_t i = 1; i < pivots.size(); ++i)
      vector.push_back(vector.back() * beside[i - 1] / pivots[i - 1]);
    double squares = 0;
    for (size_t i = pivots.size(); i-- > 0;) {
      vector[i] += i + 1 < pivots.size() ? beside[i] * vector[i + 1] : 0;
      vector[i] /= pivots[i];
      squares = std::hypot(squares, vector[i]);
    }
    return vector.back() / squares;
  }
};

// No element is small, so that a state on a single row is not missed.
Matrix random_vector(const Matrix& matrix, const SharedPattern& column) {
  std::minstd_rand random(1);
  return with_type(matrix.type(), [&]<class T>(T) {
    std::vector<T> values(matrix.rows());
    for (T& value : values) {
      const double centred = static_cast<double>(random()) / std::minstd_rand::max() - 0.5;
      value = narrowed<T>(centred + std::copysign(0.25, centred));
    }
    return DenseArray(matrix.queue(), matrix.type(),
                      Strided<void>{values.data(), 1, matrix.rows(), Memory::kHost}, matrix.rows(),
                      1, true)
        .collect(column);
  });
}

}  // namespace

Bounds lanczos_bounds(const Matrix& matrix, double tolerance, int most_steps,
                      const std::function<void(void* y)>& join) {
  const Queue& queue = matrix.queue();
  const SharedPartition& side = matrix.pattern()->rows;
  check_same(*side, "block rows of a matrix that must be square", *matrix.pattern()->cols,
             "block columns");
  if (!(tolerance >= 0) || most_steps < 1)
    refuse("Lanczos needs a tolerance that is not negative and at least one step, not {} and {}",
           tolerance, most_steps);
  if (side->side == 0) return {0, 0};
  const SharedPattern column = full_pattern(queue, {side, partition_of(queue, {1})});
  // The start has about 1 / sqrt(rows) of each state, so one that is still unseen adds that little.
  const double negligible = precision_of(matrix.type()) / std::sqrt(side->side);

  // The vectors keep their lengths, which go into the factors.
  Matrix now = random_vector(matrix, column);
  Matrix before = now;
  double length = norm(now);
  double length_before = 1;
  double reach = 0;
  Tridiagonal t;
  for (int step = 1;; ++step) {
    Buffer product = room_for_values(queue, matrix.type(), *column);
    multiply_dense(1 / length, matrix, {now.values(), 1, 0}, 0, {product.as(), 1, 0}, 1);
    if (join) join(product.as());
    const Matrix image(queue, matrix.type(), column, std::move(product));
    const double centre = dot(now, image).real() / length;
    Matrix next = sum(
        {{1, image}, {-centre / length, now}, {step == 1 ? 0 : -length / length_before, before}});
    before = std::exchange(now, std::move(next));
    length_before = std::exchange(length, norm(now));
    if (!std::isfinite(centre + length)) return {NAN, NAN, false};
    t.diagonal.push_back(centre);
    t.beside.push_back(length);
    reach = std::max(reach, std::abs(centre) + length);
    if (reach == 0) return {0, 0};
    const bool exhausted = length <= negligible * reach;
    const bool is_last = exhausted || step == most_steps;
    // An early residual may be small before the ends have been seen.
    constexpr int kFewestSteps = 8;
    if (!is_last && (step < kFewestSteps || tolerance == 0)) continue;
    const auto [lower, upper] = std::array{t.end(-1), t.end(1)};
    const double enough = std::max(tolerance, 16 * precision_of(matrix.type()) * reach);
    const bool converged = exhausted || std::max(lower.residual, upper.residual) < enough;
    if (is_last || converged) return {lower.value, upper.value, converged};
  }
}

Bounds checked_lanczos_bounds(const Matrix& matrix, double tolerance, int most_steps) {
  const double largest = norm(matrix, Norm::kLargestElement);
  check_symmetry(matrix, Symmetry::kHermitian, "the matrix for Lanczos's bounds",
                 slack_for_lanczos(tolerance, largest));
  const int exponent = even_exponent_near(largest);
  const Bounds found = lanczos_bounds(times_power_of_two(matrix, -exponent),
                                      std::ldexp(tolerance, -exponent), most_steps);
  return {std::ldexp(found.lower, exponent), std::ldexp(found.upper, exponent), found.converged};
}

}  // namespace smmforge::ops
