// A back end's vendor library for dense products, which on a GPU is cuBLAS. It is opened at run
// time, and every operation also works without it.
#pragma once

#include "generator/core/type.hpp"
#include "runtime/backends/backend.hpp"

namespace smmforge {

// A column-major matrix, or the first of a batch. The strides count elements.
template <class Data>
struct DenseOperand {
  Data* data;
  int64_t stride;            // from one column to the next
  int64_t batch_stride = 0;  // from one matrix to the next
  bool transposed = false;
  bool conjugated = false;  // This counts only if it is transposed too.

  // Returns 0, 1 or 2 for the matrix, its transpose or its adjoint, as cuBLAS numbers them.
  int operation() const { return transposed ? 1 + static_cast<int>(conjugated) : 0; }
};

// Describes `count` products c = alpha * a * b + beta * c. With a beta of 0, c is not read.
struct DenseProduct {
  Type type;
  int64_t m;
  int64_t n;
  int64_t k;
  DenseOperand<const void> a;
  DenseOperand<const void> b;
  DenseOperand<void> c;  // It must not be transposed.
  void* workspace;       // It must have Blas::workspace_bytes() bytes.
  int64_t count = 1;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
};

// The values are those of cuBLAS.
enum class Side { kLeft, kRight };
enum class Triangle { kLower, kUpper };

// Describes b = alpha * t * b or b = alpha * b * t, where t is triangular or the inverse of that.
// The type is f64 or c128.
struct TriangularProduct {
  Type type;
  int64_t m;  // b is m by n
  int64_t n;
  Side side = Side::kLeft;
  Triangle triangle = Triangle::kLower;  // of t as it is stored
  bool inverted = false;
  bool unit_diagonal = false;
  DenseOperand<const void> t;
  DenseOperand<void> b;
  std::complex<double> alpha = 1;
  void* workspace = nullptr;  // It must have Blas::workspace_bytes() bytes.
};

// The library is opened once for each device, and each function acts on the stream's device.
class Blas {
 public:
  virtual ~Blas() = default;

  // Returns false if the library is missing or does not start. The first call takes about a second
  // and cannot be captured in a graph.
  virtual bool open(Stream stream) = 0;

  // Returns true once an attempt to open the library has ended, so that open() would not wait.
  virtual bool has_tried_to_open(Stream stream) = 0;

  // Opens the library on another thread and loads its kernels for the type. The stream must last
  // until that is done.
  virtual void open_in_background(Type type, Stream stream) = 0;

  virtual size_t workspace_bytes() const = 0;

  // The library must be open. The result has the same bits in every run, and it has the type's full
  // precision whatever the library's own environment variables ask for.
  virtual void multiply(const DenseProduct& product, Stream stream) = 0;
  virtual void apply(const TriangularProduct& product, Stream stream) = 0;
};

}  // namespace smmforge
