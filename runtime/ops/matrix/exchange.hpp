// Matrices from and to the caller's arrays. Each function is done with those when it returns. Work
// of the caller's that writes or reads arrays on the device must have ended before.
#pragma once

#include "runtime/ops/blocks/host_pattern.hpp"
#include "runtime/ops/matrix/matrix.hpp"

namespace smmforge::ops {

enum class Memory { kHost, kDevice };  // the same on the CPU back end
enum class Order { kColumnMajor, kRowMajor };

// A matrix that is not general is given by its blocks on and above the diagonal, the former whole.
// `pattern` is well formed: see HostPattern::checked.
Matrix from_blocks(const Queue& queue, Type type, Symmetry symmetry, const HostPattern& pattern,
                   const void* values, Memory memory, Order order = Order::kColumnMajor);

// With rising columns, and the blocks side by side.
HostPattern pattern_on_host(const Matrix& matrix);

// Without `offsets` (host memory, one for each block) the blocks go side by side. What lies between
// blocks is left as it is.
void to_blocks(const Matrix& matrix, void* values, Memory memory, Order order = Order::kColumnMajor,
               std::span<const int64_t> offsets = {});

// Element (i, j) is data[i * row_stride + j * col_stride]. Strides are not negative.
template <class Void>
struct Strided {
  Void* data;
  int64_t row_stride;
  int64_t col_stride;
  Memory memory = Memory::kDevice;
};

// Blocks that are all zeros are absent. Of a matrix that is not general, only the blocks on and
// above the diagonal are read.
Matrix from_dense(const Queue& queue, Type type, Symmetry symmetry,
                  const std::vector<int>& row_sizes, const std::vector<int>& col_sizes,
                  Strided<const void> dense);

// Writes every element, mirrored ones too.
void to_dense(const Matrix& matrix, Strided<void> dense);

}  // namespace smmforge::ops
