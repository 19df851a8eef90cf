// A back end's libraries for dense algebra: cuSOLVER and cuBLAS on a GPU, and LAPACK and BLAS on
// the CPU. They are opened at run time. runtime/ops/dense is the convenient way to use them.
#pragma once

#include "runtime/backends/blas.hpp"

namespace smmforge {

// The type is f64 or c128, no matrix is empty, and all arrays are in the back end's memory. Each
// function opens the library that it needs. If that is missing, it fails with Code::kUnavailable
// and says what to install. None can be captured in a graph.
class Lapack {
 public:
  virtual ~Lapack() = default;

  // Returns false if a library is missing or does not start. The first call may take seconds.
  virtual bool open(Stream stream) = 0;

  // Opens the libraries on another thread and loads their usual kernels. The stream must last until
  // that is done.
  virtual void open_in_background(Stream /*stream*/) {}

  // Returns true while that is under way on any device.
  virtual bool is_opening() const { return false; }

  // These two find their own workspace. A product's count must be 1.
  virtual void multiply(const DenseProduct& product, Stream stream) = 0;
  virtual void apply(const TriangularProduct& product, Stream stream) = 0;

  // Replaces the lower triangle of a Hermitian matrix with L, where A = L L^H. It waits for the
  // stream, and returns false if the matrix is not positive definite.
  virtual bool cholesky(Type type, int64_t n, DenseOperand<void> a, Stream stream) = 0;

  // Replaces a Hermitian matrix, of which the lower triangle is read, with its eigenvectors. The
  // eigenvalues ascend. It waits for the stream, and returns false if the iteration did not end.
  virtual bool diagonalise(Type type, int64_t n, DenseOperand<void> a, double* values,
                           Stream stream) = 0;
};

}  // namespace smmforge
