// Blocks of doubles that lie anywhere in host memory: in a host program's matrices, in another
// rank's shared memory, or in a message. A complex element is two doubles, and floats travel as
// doubles.
//
// To travel they are packed in a parcel of 8-byte words: their count, their rows and their
// columns as ints, and their values side by side.
#pragma once

#include <numeric>
#include <optional>

#include "generator/cpu/thread_pool.hpp"
#include "runtime/offload/ranks.hpp"
#include "runtime/ops/matrix/exchange.hpp"

namespace smmforge::distributed {

using offload::List;
using offload::Ranks;
using offload::Words;
using ops::Matrix;
using ops::Queue;
using ops::Symmetry;

constexpr int words_in(Type type) { return is_complex(type) ? 2 : 1; }

struct Block {
  int row;
  int col;
  const double* values;  // column-major
};

// In any order, and none twice.
using Blocks = List<Block>;

struct Shape {
  std::vector<int> row_sizes;
  std::vector<int> col_sizes;
  Symmetry symmetry = Symmetry::kGeneral;
  Type type = Type::kF64;

  static Shape of(const Matrix& m) {
    return {m.row_sizes(), m.col_sizes(), m.symmetry(), m.type()};
  }
  bool operator==(const Shape&) const = default;

  int64_t rows() const { return std::reduce(row_sizes.begin(), row_sizes.end(), int64_t{0}); }
  int64_t cols() const { return std::reduce(col_sizes.begin(), col_sizes.end(), int64_t{0}); }

  // These two count doubles.
  int64_t length(const Block& block) const {
    return int64_t{row_sizes[block.row]} * col_sizes[block.col] * words_in(type);
  }
  int64_t length(const Blocks& blocks) const;

  // A stored block or its mirror: the one that a product computes, which decides who owns it.
  std::pair<int, int> computed(int row, int col) const {
    const bool skipped = row != col && ((row + col) % 2 == 1) == (col >= row);
    if (symmetry != Symmetry::kGeneral && skipped) return {col, row};
    return {row, col};
  }
};

// Copies the values side by side.
void copy_values(const Shape& shape, const Blocks& blocks, double* to, ThreadPool& threads);

inline size_t parcel_words(const Shape& shape, const Blocks& blocks) {
  return 1 + blocks.size() + shape.length(blocks);
}
void pack(const Shape& shape, const Blocks& blocks, double* parcel, ThreadPool& threads);

inline size_t parcel_words(const Matrix& m) {
  return 1 + m.blocks() + m.length() * words_in(m.type());
}
void pack(const Matrix& matrix, double* parcel);

// Adds the parcel's blocks, which stay where they are. Returns its end.
const double* unpack(const Shape& shape, const double* parcel, Blocks& blocks, ThreadPool& threads);

// Blocks with the parcels that they lie in, or with the matrix if that is in host memory.
struct HeldBlocks {
  Blocks blocks;
  std::vector<Words> parcels;
  std::optional<Matrix> matrix;
};

Matrix upload(const Queue& queue, const Shape& shape, Blocks blocks, ThreadPool& threads);
HeldBlocks download(const Matrix& matrix, ThreadPool& threads);

// Rank i gets every rank's groups[group_for(i)].
HeldBlocks exchange(const Ranks& ranks, const Shape& shape, const std::vector<Blocks>& groups,
                    const std::function<int(int)>& group_for, ThreadPool& threads);

// Sends each block to rank owner(block).
HeldBlocks send_to_owners(const Ranks& ranks, const Shape& shape, const Blocks& blocks,
                          const std::function<int(const Block&)>& owner, ThreadPool& threads);

}  // namespace smmforge::distributed
