// A dense matrix of f64 or c128 in a back end's memory, and the passes over its elements.
// algebra.hpp has its products and factorisations.
#pragma once

#include "generator/dense/family.hpp"
#include "runtime/backends/blas.hpp"
#include "runtime/ops/blocks/values.hpp"

namespace smmforge::ops {

// It is column-major. Copies of the object and its parts share their elements, as pointers do, so
// a const object can be written. All matrices of an operation must have the same queue and type.
class DenseMatrix {
 public:
  // The elements are not set.
  DenseMatrix(const Queue& queue, Type type, int64_t rows, int64_t cols);

  // Returns `diagonal` times the identity, which need not be square.
  static DenseMatrix constant(const Queue& queue, Type type, int64_t rows, int64_t cols,
                              double diagonal = 0);

  // The host's array is column-major, and has no gaps. Both are done with it when they return.
  static DenseMatrix from_host(const Queue& queue, Type type, int64_t rows, int64_t cols,
                               const void* values);
  void to_host(void* values) const;

  const Queue& queue() const { return queue_; }
  Type type() const { return type_; }
  int64_t rows() const { return rows_; }
  int64_t cols() const { return cols_; }
  bool is_empty() const { return rows_ == 0 || cols_ == 0; }
  void* data() const { return data_; }
  int64_t stride() const { return stride_; }  // elements from one column to the next

  DenseMatrix part(int64_t first_row, int64_t first_col, int64_t rows, int64_t cols) const;
  DenseMatrix first_columns(int64_t count) const { return part(0, 0, rows_, count); }

  dense::View view() const;

  // Applies a functor whose items are the strips of this matrix.
  template <class Functor>
  void each_strip(Functor functor) const {
    functor.strips = {static_cast<int>(rows_)};
    const int64_t in_column = kernel::ceil_div<int64_t>(rows_, dense::Strips::kLength);
    queue_.each(dense::family(), functor, in_column * cols_, kernel::kWarpSize);
  }

 private:
  Queue queue_;
  Type type_;
  int64_t rows_;
  int64_t cols_;
  int64_t stride_;
  std::shared_ptr<Buffer> memory_;
  char* data_ = nullptr;
};

// A matrix as an operation reads it. Only a transposed one can be conjugated.
struct DenseFactor {
  DenseFactor(DenseMatrix of, bool transposes = false, bool conjugates = false)  // NOLINT: implicit
      : matrix(std::move(of)), transposed(transposes), conjugated(transposes && conjugates) {}

  int64_t rows() const { return transposed ? matrix.cols() : matrix.rows(); }
  int64_t cols() const { return transposed ? matrix.rows() : matrix.cols(); }
  dense::View view() const;

  DenseMatrix matrix;
  bool transposed;
  bool conjugated;
};

inline DenseFactor transposed(const DenseMatrix& matrix) { return {matrix, true}; }
inline DenseFactor adjoint(const DenseMatrix& matrix) { return {matrix, true, true}; }

// Each refuses, and names the operation.
void check_square(const DenseMatrix& a, const char* operation);
void check_types(const DenseMatrix& a, const DenseMatrix& b, const char* operation);

// to = alpha from + beta to. With a beta of 0, `to` is not read. The two may overlap only if they
// are the same and `from` is not transposed.
void assign(const DenseMatrix& to, const DenseFactor& from, Number alpha = 1, Number beta = 0);

// a = factor a + shift I. With a factor of 0, `a` is not read.
void scale_and_shift(const DenseMatrix& a, Number factor, double shift = 0);

// Returns a matrix with elements of its own.
DenseMatrix duplicate(const DenseFactor& from);

// Makes the matrix Hermitian from one triangle. The diagonal loses its imaginary part.
void make_hermitian(const DenseMatrix& a, Triangle from);

// Sets the elements outside the triangle to 0.
void keep_triangle(const DenseMatrix& a, Triangle kept);

// There is a factor for each column, in host memory.
void scale_columns(const DenseMatrix& a, std::span<const double> factors);

// Multiplies each column by the phase that makes its last element real.
void make_last_row_real(const DenseMatrix& a);

// Returns the largest size of any real or imaginary part, or NaN if there is one. It waits.
double largest_element(const DenseMatrix& a);

// Both arrays are in the back end's memory, and the tiles must lie within the matrix.
void spread_tiles(const DenseMatrix& to, std::span<const dense::Tile> tiles, const void* packed);
void collect_tiles(const DenseMatrix& from, std::span<const dense::Tile> tiles, void* packed);

}  // namespace smmforge::ops
