#include "runtime/solvers/iteration.hpp"

#include <array>
#include <cmath>

#include "generator/core/error.hpp"
#include "runtime/ops/matrix/scaling.hpp"

namespace smmforge::solvers {

Iteration::Iteration(const char* method, const Matrix& input, const Options& options)
    : options_(options),
      filter_(options.filter.threshold),
      precision_(ops::precision_of(input.type())),
      report_{.method = method} {
  if (input.row_sizes() != input.col_sizes()) {
    refuse("{}: the matrix must be square, with the same block sizes in rows and columns", method);
  }
  if (!std::isfinite(filter_) || filter_ < 0) {
    refuse("{}: the filter is {}, but must be finite and not negative", method, filter_);
  }
}

Matrix Iteration::product(const ops::Operand& a, const ops::Operand& b, ops::ProductOptions how) {
  how.filter = options_.filter;
  how.filter.threshold = filter_;
  ops::ProductReport done;
  Matrix result = options_.algebra->multiply(a, b, how, &done);
  report_.flops += done.flops;
  return filter_ < negligible_ ? ops::filtered(result, negligible_) : result;
}

Matrix Iteration::sum(const std::vector<ops::Term>& terms, double shift) const {
  return options_.algebra->sum(terms, {.shift = shift});
}

Matrix Iteration::filtered_sum(const std::vector<ops::Term>& terms) const {
  return options_.algebra->sum(terms, {.filter = filter_});
}

Matrix Iteration::identity(const Matrix& like, Symmetry symmetry, double factor) const {
  return options_.algebra->identity(like, symmetry, factor);
}

Matrix Iteration::self_adjoint_part(const Matrix& m, Symmetry symmetry, double factor) const {
  return options_.algebra->sum({{factor / 2, m}, {factor / 2, ops::adjoint(m)}},
                               {.symmetry = symmetry});
}

double Iteration::radius(const Matrix& m) const {
  return std::min(norm(m), norm(m, ops::Norm::kLargestRowSum));
}

void Iteration::count_round(double error) {
  ++report_.iterations;
  report_.error = error;
  if (options_.on_iteration) options_.on_iteration(report_);
}

void Iteration::refuse_not_finite() const {
  refuse("{}: the matrix has a NaN or an infinity", report_.method);
}

void Iteration::refuse_skew(const char* name, double difference) const {
  refuse(
      "{}: {} must be symmetric, or Hermitian if complex, but mirrored elements differ by {:.2g}",
      report_.method, name, difference);
}

Symmetry self_adjoint_storage(const Matrix& like) {
  return is_complex(like.type()) ? Symmetry::kHermitian : Symmetry::kSymmetric;
}

const char* name_of_method(Method method) {
  return std::array{"trs4", "tc2", "sign", "expansion", "diagonalise"}.at(static_cast<int>(method));
}

}  // namespace smmforge::solvers
