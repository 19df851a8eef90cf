// Products and factorisations of dense matrices, through Backend::lapack(). If a library is
// missing, they fail with Code::kUnavailable and say what to install.
#pragma once

#include "runtime/backends/lapack.hpp"
#include "runtime/ops/dense/matrix.hpp"

namespace smmforge::ops {

// Starts to compile the kernel and to open the libraries, so that a first call need not wait.
void warm_up_dense(const Queue& queue);

// c = alpha a b + beta c. With a beta of 0, `c` is not read. It must not overlap a factor.
void multiply_into(const DenseMatrix& c, const DenseFactor& a, const DenseFactor& b,
                   Number alpha = 1, Number beta = 0);
DenseMatrix dense_product(const DenseFactor& a, const DenseFactor& b);

// One triangle of a square matrix. The other is never read.
struct Triangular {
  DenseFactor factor;
  Triangle triangle;  // of the matrix as it is stored
  bool inverted = false;
  bool unit_diagonal = false;
};

// b = alpha t b, or alpha b t.
void apply(Side side, const Triangular& t, const DenseMatrix& b, Number alpha = 1);

// Returns the inverse of a triangle, with zeros in the other one. It refuses a singular matrix.
DenseMatrix triangular_inverse(const DenseMatrix& a, Triangle triangle);

// Reads one triangle of a Hermitian matrix, and leaves L in the lower triangle and U = L^H in the
// upper, where A = L U. It refuses a matrix that is not positive definite, and has then spoiled it.
void cholesky(const DenseMatrix& a, Triangle given);

// Returns the whole of A^-1, from either of its Cholesky factors.
DenseMatrix inverse_from_cholesky(const DenseMatrix& factor, Triangle triangle);

// Reads one triangle of a Hermitian matrix, and replaces the matrix with its eigenvectors. The last
// element of each is real, as in LAPACK's results from an upper triangle. The eigenvalues ascend.
std::vector<double> diagonalise(const DenseMatrix& a, Triangle given);

// Returns the largest element of V^H V - I.
double distance_from_orthonormal(const DenseMatrix& vectors);

// Returns V diag(values) V^H.
DenseMatrix from_spectrum(const DenseMatrix& vectors, std::span<const double> values);

}  // namespace smmforge::ops
