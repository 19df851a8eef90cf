#include "runtime/solvers/chebyshev.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace smmforge::solvers {
namespace {

// The discrete Fourier transform, in Stockham's order. The length is a power of two.
std::vector<ops::Number> fourier_transform(std::vector<ops::Number> from) {
  const size_t half = from.size() / 2;
  std::vector<ops::Number> to(from.size());
  for (size_t run = half; run >= 1; run /= 2, from.swap(to)) {
    for (size_t first = 0; first < half; first += run) {
      const ops::Number turn = std::polar(1.0, -std::numbers::pi * first / half);
      for (size_t i = 0; i < run; ++i) {
        const ops::Number even = from[2 * first + i];
        const ops::Number odd = turn * from[2 * first + run + i];
        to[first + i] = even + odd;
        to[half + first + i] = even - odd;
      }
    }
  }
  return from;
}

}  // namespace

double chebyshev_node(int j, int intervals) {
  return std::pow(std::sin(std::numbers::pi * (intervals - j) / (2 * intervals)), 2);
}

std::vector<double> chebyshev_series(std::span<const double> values) {
  const size_t intervals = values.size() - 1;
  std::vector<ops::Number> circle(values.begin(), values.end());
  circle.insert(circle.end(), values.rbegin() + 1, values.rend() - 1);
  circle = fourier_transform(std::move(circle));
  std::vector<double> series(values.size());
  for (size_t k = 0; k <= intervals; ++k)
    series[k] = circle[k].real() / (k % intervals == 0 ? 2 * intervals : intervals);
  return series;
}

int degree_for(std::span<const double> series, double tolerance, double blur) {
  int degree = static_cast<int>(series.size()) - 1;
  for (double left_out = 0; degree > 2; --degree) {
    left_out += std::max(std::abs(series[degree]) - blur, 0.0);
    if (!(left_out <= tolerance)) break;
  }
  return degree;
}

// Most eigenvalues of a purified matrix are at the two ends, where errors would add up in a trace.
std::vector<double> truncated(std::span<const double> series, int degree) {
  std::vector<double> kept(series.begin(), series.begin() + degree + 1);
  for (int k = degree + 1; k < std::ssize(series); ++k)
    kept[degree - (k - degree) % 2] += series[k];
  return kept;
}

ChebyshevMatrices::ChebyshevMatrices(Iteration& it, const Matrix& x, int expected_degree)
    : it_(&it), kept_{it.identity(x, x.symmetry()), it.sum({{2, x}}, -1)} {
  constexpr int kMostKept = 12;  // more would save few products, and each costs memory
  const int last = std::clamp(static_cast<int>(std::sqrt(2 * expected_degree)), 2, kMostKept);
  // T_(i+j) = 2 T_i T_j - T_(j-i). Halves give the shortest chain of errors.
  for (int k = 2; k <= last; ++k) {
    const Matrix twice = product(kept_[k / 2], kept_[k - k / 2]);
    kept_.push_back(it.filtered_sum({{2, twice}, {-1, kept_[k % 2]}}));
  }
  for (const Matrix& polynomial : kept_) traces_.push_back(it.trace(polynomial));
}

Matrix ChebyshevMatrices::product(const Matrix& a, const Matrix& b) {
  Matrix result = it_->product(a, b, {.symmetry = a.symmetry()});
  it_->count_round(it_->report().error);
  return result;
}

// The trace of T_(jm+i) is twice that of T_i T_jm, less that of T_(jm-i).
void ChebyshevMatrices::extend_traces() {
  if (strides_.empty()) {
    strides_ = {kept_.front(), kept_.back()};
  } else {
    const Matrix twice = product(kept_.back(), strides_[1]);
    strides_ = {strides_[1], it_->filtered_sum({{2, twice}, {-1, strides_[0]}})};
  }
  const size_t middle = traces_.size() - 1;
  for (int i = 1; i <= stride(); ++i)
    traces_.push_back(2 * it_->dot(kept_[i], strides_[1]) - traces_[middle - i]);
}

double ChebyshevMatrices::trace_of(std::span<const double> series) {
  while (traces_.size() < series.size()) extend_traces();
  return std::inner_product(series.begin(), series.end(), traces_.begin(), 0.0);
}

// The series is the sum over j of q_j T_j(T_m), where each q_j is a series of a degree under m.
// Clenshaw's recurrence adds that up: b_j = q_j + 2 T_m b_(j+1) - b_(j+2).
Matrix ChebyshevMatrices::sum_of(std::vector<double> series) {
  strides_.clear();
  traces_.resize(kept_.size());
  const int m = stride();
  const int last = (static_cast<int>(series.size()) - 1) / m;
  series.resize(static_cast<size_t>(last + 1) * m);
  std::vector<Matrix> later;  // b_(j+1) and b_(j+2), as far as there are such
  for (int j = last; j >= 0; --j) {
    const double doubling = j == 0 ? 1 : 2;
    std::vector<ops::Term> terms;
    for (int i = 0; i < m; ++i) {
      const double coefficient = series[j * m + i];
      terms.push_back({i == 0 ? coefficient : doubling * coefficient, kept_[i]});
      if (i > 0 && j > 0) series[j * m - i] -= coefficient;
    }
    if (!later.empty()) terms.push_back({doubling, product(kept_.back(), later[0])});
    if (later.size() == 2) {
      terms.push_back({-1, later[1]});
      later.pop_back();
    }
    later.insert(later.begin(), it_->filtered_sum(terms));
  }
  return later[0];
}

}  // namespace smmforge::solvers
