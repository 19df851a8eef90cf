// What the C API's handle of a matrix points to.
#pragma once

#include "runtime/api/boundary.hpp"
#include "runtime/ops/matrix/exchange.hpp"

struct smmforge_ranks;

struct smmforge_matrix {
  smmforge_matrix(smmforge_context& its_context, smmforge::ops::Matrix its_value,
                  std::shared_ptr<const smmforge_ranks> its_ranks = {})
      : context(&its_context, smmforge_destroy),
        value(std::move(its_value)),
        ranks(std::move(its_ranks)) {
    ++its_context.holders;
  }

  const std::unique_ptr<smmforge_context, void (*)(smmforge_context*)> context;
  const smmforge::ops::Matrix value;                  // this rank's part, if it is spread
  const std::shared_ptr<const smmforge_ranks> ranks;  // null for a whole matrix
};

namespace smmforge {

inline const ops::Matrix& value_of(const smmforge_matrix* matrix, const char* name) {
  return required(matrix, name).value;
}

inline ops::Symmetry checked_symmetry(int32_t symmetry) {
  return static_cast<ops::Symmetry>(within(symmetry, 0, SMMFORGE_HERMITIAN, "symmetry"));
}

inline ops::Memory checked_memory(int64_t memory, const char* name) {
  return static_cast<ops::Memory>(within(memory, 0, SMMFORGE_DEVICE, name));
}

// Our own stream is about to use the caller's array.
inline void await_array(const ops::Context& context, ops::Memory memory, Stream stream) {
  if (memory == ops::Memory::kDevice || stream != nullptr) context.backend->synchronize(stream);
}

// Also waits for the array. `rows` is the length of a packed column.
template <class Void>
ops::Strided<Void> dense_array(const ops::Context& context, const smmforge_dense* dense,
                               int64_t rows, Stream stream, const char* name) {
  const auto given = read_struct(dense, name);
  const bool packed = given.row_stride == 0 && given.col_stride == 0;
  const ops::Memory memory = checked_memory(given.memory, "memory");
  await_array(context, memory, stream);
  return {given.data, packed ? 1 : given.row_stride, packed ? rows : given.col_stride, memory};
}

}  // namespace smmforge
