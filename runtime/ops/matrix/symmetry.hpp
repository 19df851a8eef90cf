// Checks that a matrix has the symmetry that its caller says it has.
#pragma once

#include "runtime/ops/matrix/matrix.hpp"

namespace smmforge::ops {

// Refuses a matrix whose mirrored elements differ by more than the root of the type's precision,
// relative to the elements in their rows, and by more than `slack` times its largest element. A NaN
// or an infinity may only mirror another.
void check_symmetry(const Matrix& matrix, Symmetry symmetry, const char* name, double slack = 0);

[[noreturn]] void refuse_asymmetry(const Matrix& matrix, Symmetry symmetry, const char* name,
                                   double half_difference);

// The slack for Lanczos's bounds. A difference within their tolerance does not move the ends by
// more than that.
inline double slack_for_lanczos(double tolerance, double largest) {
  constexpr double kMostSlack = 1e-3;
  return tolerance < kMostSlack * largest ? tolerance / largest : kMostSlack;
}

// The same matrix in another storage, after that check.
Matrix with_symmetry(const Matrix& matrix, Symmetry symmetry, const char* name);

// A matrix with a symmetry stores its diagonal blocks whole, so they can contradict it. This
// refuses those that plainly do. It lets pass the noise that a filtered product leaves there.
void check_diagonal_blocks(const Matrix& matrix);

// A matrix with a symmetry, from a general one that has either all of it or only its blocks on and
// above the diagonal.
Matrix from_whole_or_upper(const Matrix& general, Symmetry symmetry);

}  // namespace smmforge::ops
