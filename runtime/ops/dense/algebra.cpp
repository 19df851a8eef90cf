#include "runtime/ops/dense/algebra.hpp"

#include <cmath>

namespace smmforge::ops {
namespace {

Lapack& lapack_for(const DenseMatrix& a) { return a.queue().backend().lapack(); }

DenseOperand<void> as_result(const DenseMatrix& a) { return {a.data(), a.stride()}; }

DenseOperand<const void> as_operand(const DenseFactor& a) {
  return {.data = a.matrix.data(),
          .stride = a.matrix.stride(),
          .transposed = a.transposed,
          .conjugated = a.conjugated && is_complex(a.matrix.type())};
}

// The libraries do not all notice a NaN, and an iteration on one need not end.
void make_hermitian_and_check(const DenseMatrix& a, Triangle given, const char* operation) {
  check_square(a, operation);
  make_hermitian(a, given);
  if (!std::isfinite(largest_element(a)))
    refuse("{} has a matrix with elements that are not finite", operation);
}

}  // namespace

void warm_up_dense(const Queue& queue) {
  queue.backend().start_compiling(dense::family().problem(0, Type::kF64), queue.stream);
  queue.backend().lapack().open_in_background(queue.stream);
}

void multiply_into(const DenseMatrix& c, const DenseFactor& a, const DenseFactor& b, Number alpha,
                   Number beta) {
  if (a.rows() != c.rows() || a.cols() != b.rows() || b.cols() != c.cols()) {
    refuse("matrices of {} by {} and {} by {} have no product of {} by {}", a.rows(), a.cols(),
           b.rows(), b.cols(), c.rows(), c.cols());
  }
  check_types(c, a.matrix, "a product");
  check_types(c, b.matrix, "a product");
  if (c.is_empty() || a.cols() == 0) return scale_and_shift(c, beta);
  lapack_for(c).multiply({.type = c.type(),
                          .m = c.rows(),
                          .n = c.cols(),
                          .k = a.cols(),
                          .a = as_operand(a),
                          .b = as_operand(b),
                          .c = as_result(c),
                          .workspace = nullptr,
                          .alpha = alpha,
                          .beta = beta},
                         c.queue().stream);
}

DenseMatrix dense_product(const DenseFactor& a, const DenseFactor& b) {
  DenseMatrix c(a.matrix.queue(), a.matrix.type(), a.rows(), b.cols());
  multiply_into(c, a, b);
  return c;
}

void apply(Side side, const Triangular& t, const DenseMatrix& b, Number alpha) {
  check_square(t.factor.matrix, "a triangular product");
  check_types(b, t.factor.matrix, "a triangular product");
  if (t.factor.rows() != (side == Side::kLeft ? b.rows() : b.cols())) {
    refuse("a triangle with a side of {} does not fit a matrix of {} by {}", t.factor.rows(),
           b.rows(), b.cols());
  }
  if (b.is_empty()) return;
  lapack_for(b).apply({.type = b.type(),
                       .m = b.rows(),
                       .n = b.cols(),
                       .side = side,
                       .triangle = t.triangle,
                       .inverted = t.inverted,
                       .unit_diagonal = t.unit_diagonal,
                       .t = as_operand(t.factor),
                       .b = as_result(b),
                       .alpha = alpha},
                      b.queue().stream);
}

DenseMatrix triangular_inverse(const DenseMatrix& a, Triangle triangle) {
  DenseMatrix inverse = DenseMatrix::constant(a.queue(), a.type(), a.rows(), a.rows(), 1);
  apply(Side::kLeft, {a, triangle, true}, inverse);
  if (!std::isfinite(largest_element(inverse))) refuse("a triangular matrix is singular");
  return inverse;
}

void cholesky(const DenseMatrix& a, Triangle given) {
  make_hermitian_and_check(a, given, "a Cholesky factorisation");
  if (a.is_empty()) return;
  if (!lapack_for(a).cholesky(a.type(), a.rows(), as_result(a), a.queue().stream))
    refuse("the matrix is not positive definite");
  make_hermitian(a, Triangle::kLower);
}

// With X as the factor's inverse, this is X X^H from U and X^H X from L.
DenseMatrix inverse_from_cholesky(const DenseMatrix& factor, Triangle triangle) {
  const DenseMatrix x = triangular_inverse(factor, triangle);
  DenseMatrix inverse =
      triangle == Triangle::kUpper ? dense_product(x, adjoint(x)) : dense_product(adjoint(x), x);
  make_hermitian(inverse, triangle);
  return inverse;
}

std::vector<double> diagonalise(const DenseMatrix& a, Triangle given) {
  make_hermitian_and_check(a, given, "an eigendecomposition");
  if (a.is_empty()) return {};
  const DenseMatrix found(a.queue(), Type::kF64, a.rows(), 1);
  if (!lapack_for(a).diagonalise(a.type(), a.rows(), as_result(a), found.view().data,
                                 a.queue().stream)) {
    fail(Code::kStopped, "the eigensolver did not converge");
  }
  make_last_row_real(a);
  std::vector<double> values(a.rows());
  found.to_host(values.data());
  return values;
}

double distance_from_orthonormal(const DenseMatrix& vectors) {
  const DenseMatrix overlaps = dense_product(adjoint(vectors), vectors);
  scale_and_shift(overlaps, 1, -1);
  return largest_element(overlaps);
}

DenseMatrix from_spectrum(const DenseMatrix& vectors, std::span<const double> values) {
  const DenseMatrix scaled = duplicate(vectors);
  scale_columns(scaled, values);
  return dense_product(scaled, adjoint(vectors));
}

}  // namespace smmforge::ops
