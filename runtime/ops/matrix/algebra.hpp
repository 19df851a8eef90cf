// What can be done with matrices besides multiplying two. The operands of one call have one type
// and one queue. Scalars have the same bits every run.
#pragma once

#include <optional>

#include "runtime/ops/matrix/exchange.hpp"

namespace smmforge::ops {

struct Term {
  Number factor;
  Operand operand;
};

struct SumOptions {
  Number shift = 0;   // times the identity. Unless it is 0, every diagonal block is present
  double filter = 0;  // as filtered()
  // By default the result has the symmetry that all its terms keep. If it is given one that they
  // lack, it is made of the sum's blocks on and above the diagonal.
  std::optional<Symmetry> symmetry = {};
};

// In one pass over the values of up to four terms, and with the union of the patterns. There is at
// least one term. One term makes a multiple, a shift, a transpose, or the general form of a
// symmetric matrix.
Matrix sum(const std::vector<Term>& terms, const SumOptions& options = {});

// The symmetry that all the terms and the shift keep.
Symmetry kept_symmetry(const std::vector<Term>& terms, Number shift);

// `factor` times the identity, with the rows of `like`.
Matrix identity(const Matrix& like, Symmetry symmetry, Number factor = 1);

// Without the blocks whose Frobenius norm is less than `threshold`.
Matrix filtered(const Matrix& matrix, double threshold);

Number trace(const Matrix& matrix);

// The sum of conj(x) * y over all elements, mirrored ones too.
Number dot(const Matrix& x, const Matrix& y);

enum class Norm { kFrobenius, kLargestElement, kLargestRowSum };

// NaN if any element is.
double norm(const Matrix& matrix, Norm kind = Norm::kFrobenius);

// y = alpha * a * x + beta * y, for `columns` dense columns. With a beta of 0, y is not read.
// Unless y is in host memory, it does not wait for the queue.
void multiply_dense(Number alpha, const Operand& a, Strided<const void> x, Number beta,
                    Strided<void> y, int64_t columns);

struct Bounds {
  double lower;
  double upper;
  bool converged = true;
};

// These hold the real part of every eigenvalue.
Bounds gershgorin_bounds(const Matrix& matrix);

// The extreme Ritz values of a matrix that equals its adjoint, however it is stored. They have
// converged when both residuals are under `tolerance`. The start is the same every run. Where
// the matrix is a part of a sum, `join` completes each product with a vector, on the queue. The
// square of the matrix's norm must be well within the range of its type.
Bounds lanczos_bounds(const Matrix& matrix, double tolerance, int most_steps,
                      const std::function<void(void* y)>& join = {});

// The same for a caller's matrix, which may have any scale, and is refused unless it equals its
// adjoint.
Bounds checked_lanczos_bounds(const Matrix& matrix, double tolerance, int most_steps);

}  // namespace smmforge::ops
