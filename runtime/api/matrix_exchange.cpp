// The C entry points that make matrices from the caller's arrays, and write them back.
#include <numeric>

#include "runtime/api/matrix_call.hpp"
#include "runtime/ops/matrix/symmetry.hpp"

namespace smmforge {
namespace {

struct MatrixShape {
  explicit MatrixShape(const smmforge_matrix_shape& given)
      : type(checked_type(given.type)),
        symmetry(checked_symmetry(given.symmetry)),
        row_sizes(ops::checked_sizes(given.row_sizes, given.rows, "row_sizes")),
        col_sizes(given.col_sizes == nullptr && (given.cols == 0 || given.cols == given.rows)
                      ? row_sizes
                      : ops::checked_sizes(given.col_sizes, given.cols, "col_sizes")) {}

  Type type;
  ops::Symmetry symmetry;
  std::vector<int> row_sizes;
  std::vector<int> col_sizes;
};

// The arrays of a smmforge_block_csr, wherever they are.
class CallersBlocks {
 public:
  CallersBlocks(const ops::Queue& queue, const smmforge_block_csr* blocks, Stream stream)
      : given_(read_struct(blocks, "blocks")),
        queue_(queue),
        base_(within(given_.index_base, 0, 1, "index_base")),
        index_memory_(checked_memory(given_.index_memory, "index_memory")),
        memory_(checked_memory(given_.values_memory, "values_memory")) {
    await_array(*queue.context, std::max(index_memory_, memory_), stream);
  }

  ops::Matrix read(const MatrixShape& shape) const {
    const auto rows = std::ssize(shape.row_sizes);
    const auto cols = std::ssize(shape.col_sizes);
    const std::vector<int32_t> starts =
        on_host(given_.row_starts, rows == 0 ? 0 : rows + 1, "row_starts");
    // Starts that are wrong are refused below, before a column is looked at.
    const bool sound = rows > 0 && starts[0] == base_ && std::ranges::is_sorted(starts) &&
                       starts[rows] - base_ <= std::min<int64_t>(rows * cols, kMostEntries);
    const int count = sound ? starts[rows] - base_ : 0;
    const std::vector<int32_t> columns = on_host(given_.columns, count, "columns");
    const std::vector<int64_t> offsets = given_offsets(count);
    const ops::HostPattern::Arrays arrays{
        .rows = rows,
        .cols = cols,
        .row_sizes = shape.row_sizes.data(),
        .col_sizes = shape.col_sizes.data(),
        .row_starts = starts.data(),
        .columns = columns.data(),
        .wide_offsets = offsets.empty() ? nullptr : offsets.data(),
        .base = base_};
    return ops::from_blocks(queue_, shape.type, shape.symmetry,
                            ops::HostPattern::checked(arrays, "blocks"), given_.values, memory_,
                            order());
  }

  void write(const ops::Matrix& matrix) const {
    if (given_.values != nullptr) {
      std::vector<int64_t> offsets = given_offsets(matrix.blocks());
      for (int64_t& offset : offsets) {
        if (offset < base_) refuse("an offset is {}, but the index base is {}", offset, base_);
        offset -= base_;
      }
      ops::to_blocks(matrix, given_.values, memory_, order(), offsets);
    }
    if (given_.row_starts == nullptr && given_.columns == nullptr) return;
    ops::HostPattern pattern = ops::pattern_on_host(matrix);
    write_index(given_.row_starts, std::move(pattern.starts), "row_starts");
    write_index(given_.columns, std::move(pattern.columns), "columns");
  }

 private:
  ops::Order order() const {
    return given_.row_major != 0 ? ops::Order::kRowMajor : ops::Order::kColumnMajor;
  }

  template <class T>
  std::vector<T> on_host(const T* array, int64_t count, const char* name) const {
    if (count == 0) return {};
    check_indices(array, name);
    if (index_memory_ == ops::Memory::kHost) return {array, array + count};
    std::vector<T> copy(count);
    queue_.backend().download(copy.data(), array, count * sizeof(T), queue_.stream);
    return copy;
  }

  std::vector<int64_t> given_offsets(int count) const {
    return on_host(given_.offsets, given_.offsets == nullptr ? 0 : count, "offsets");
  }

  void write_index(int32_t* to, std::vector<int> numbers, const char* name) const {
    if (to == nullptr) return;
    check_indices(to, name);
    for (int& number : numbers) number += base_;
    if (index_memory_ == ops::Memory::kHost) {
      std::ranges::copy(numbers, to);
    } else {
      ops::Storage::upload(queue_, to, numbers.data(), numbers.size() * sizeof(int));
      queue_.wait();
    }
  }

  smmforge_block_csr given_;
  ops::Queue queue_;
  int base_;
  ops::Memory index_memory_;
  ops::Memory memory_;
};

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_matrix_from_blocks(smmforge_context* context,
                                            const smmforge_matrix_shape* shape,
                                            const smmforge_block_csr* blocks, void* stream,
                                            smmforge_matrix** matrix) {
  using namespace smmforge;
  return guarded([&] {
    required(matrix, "matrix") = nullptr;
    const MatrixShape given(read_struct(shape, "shape"));
    const ops::Queue queue = ops::matrix_queue(required(context, "context"), stream, given.type);
    ops::Matrix made = CallersBlocks(queue, blocks, stream).read(given);
    ops::check_diagonal_blocks(made);
    *matrix = new smmforge_matrix(*context, std::move(made));
  });
}

smmforge_status smmforge_matrix_from_dense(smmforge_context* context,
                                           const smmforge_matrix_shape* shape,
                                           const smmforge_dense* dense, void* stream,
                                           smmforge_matrix** matrix) {
  using namespace smmforge;
  return guarded([&] {
    required(matrix, "matrix") = nullptr;
    const MatrixShape given(read_struct(shape, "shape"));
    const ops::Queue queue = ops::matrix_queue(required(context, "context"), stream, given.type);
    const int height = std::reduce(given.row_sizes.begin(), given.row_sizes.end());
    const auto array = dense_array<const void>(*context, dense, height, stream, "dense");
    ops::Matrix made =
        ops::from_whole_or_upper(ops::from_dense(queue, given.type, ops::Symmetry::kGeneral,
                                                 given.row_sizes, given.col_sizes, array),
                                 given.symmetry);
    queue.wait();
    *matrix = new smmforge_matrix(*context, std::move(made));
  });
}

smmforge_status smmforge_matrix_to_blocks(const smmforge_matrix* matrix,
                                          const smmforge_block_csr* blocks, void* stream) {
  using namespace smmforge;
  return guarded([&] {
    const ops::Matrix& value = value_of(matrix, "matrix");
    CallersBlocks(value.queue(), blocks, stream).write(value);
  });
}

smmforge_status smmforge_matrix_to_dense(const smmforge_matrix* matrix, const smmforge_dense* dense,
                                         void* stream) {
  using namespace smmforge;
  return MatrixCall::run("to_dense", {matrix}, {}, [&](MatrixCall& call) {
    const ops::Matrix& value = value_of(matrix, "matrix");
    ops::to_dense(call.grid() != nullptr ? call.grid()->collected(value) : value,
                  dense_array<void>(*matrix->context, dense, value.rows(), stream, "dense"));
  });
}

void smmforge_matrix_destroy(smmforge_matrix* matrix) { delete matrix; }

smmforge_status smmforge_matrix_describe(const smmforge_matrix* matrix,
                                         smmforge_matrix_shape* shape, smmforge_matrix_info* info) {
  using namespace smmforge;
  return guarded([&] {
    const ops::Matrix& value = value_of(matrix, "matrix");
    if (shape != nullptr) {
      write_struct(shape,
                   {.type = static_cast<int32_t>(value.type()),
                    .symmetry = static_cast<int32_t>(value.symmetry()),
                    .rows = std::ssize(value.row_sizes()),
                    .cols = std::ssize(value.col_sizes()),
                    .row_sizes = value.row_sizes().data(),
                    .col_sizes = value.col_sizes().data()},
                   "shape");
    }
    if (info != nullptr) {
      write_struct(info,
                   {.height = value.rows(),
                    .width = value.cols(),
                    .blocks = value.blocks(),
                    .length = value.length(),
                    .ranks = matrix->ranks != nullptr ? matrix->ranks->ranks().size() : 0},
                   "info");
    }
  });
}
