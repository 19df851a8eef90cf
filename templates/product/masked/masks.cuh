// Applies the filter to each product of blocks within a product of two superblocks.
//
// For one block row of A, the filter leaves some of B's blocks. A pass multiplies that row by them,
// with zeros in place of all other blocks of A and B. Rows that agree share a pass, and the
// products of absent blocks are zeros anyway, so they agree with anything.
#pragma once

#include "common/warp.cuh"
#include "product/masked/arguments.cuh"

namespace smmforge::kernel::masked {

// A mask says which elements of two pieces take part in a pass.
struct Mask {
  const BlockWeights& a;
  const BlockWeights& b;
  unsigned rows = 0;    // It has a bit for each block row of A.
  unsigned blocks = 0;  // It has a bit for each block of B, row by row.

  static SMMFORGE_INLINE int block_of(unsigned long long numbers, int line) {
    return static_cast<int>(numbers >> 2 * line) & 3;
  }

  SMMFORGE_INLINE bool has_left(int row) const {
    return (rows >> block_of(a.row_blocks, row) & 1) != 0;
  }

  SMMFORGE_INLINE bool has_right(int k, int col) const {
    return (blocks >> block_of(b.row_blocks, col) >> kMostBlocks * block_of(b.k_blocks, k) & 1) !=
           0;
  }
};

// A whole warp makes this, and all its lanes get the same passes.
class Passes {
 public:
  SMMFORGE_INLINE Passes(const char* a_piece, const char* b_piece)
      : a_(*reinterpret_cast<const BlockWeights*>(a_piece + sizeof(patch::Header))),
        b_(*reinterpret_cast<const BlockWeights*>(b_piece + sizeof(patch::Header))) {
    const int k = lane_index() / kMostBlocks % kMostBlocks;
    const double right = b_.weights[lane_index() % kMostBlocks][k];
    SMMFORGE_UNROLL
    for (int first = 0; first < kMostBlocks * kBitsARow; first += kWarpSize) {
      const double left = a_.weights[(first + lane_index()) / kBitsARow][k];
      const bool present = left >= 0 && right >= 0;
      const bool light = left * right < 1;
      kept_ |= Bits{ballot(present && !light)} << first;
      skipped_ |= Bits{ballot(present && light)} << first;
    }
  }

  SMMFORGE_INLINE bool skip_any() const { return skipped_ != 0; }
  SMMFORGE_INLINE bool are_done() const { return kept_ == 0; }

  SMMFORGE_INLINE Mask next() {
    Mask mask{a_, b_};
    unsigned barred = 0;
    SMMFORGE_UNROLL
    for (int row = 0; row < kMostBlocks; ++row) {
      const auto kept = static_cast<unsigned>(kept_ >> kBitsARow * row & kRow);
      const auto skipped = static_cast<unsigned>(skipped_ >> kBitsARow * row & kRow);
      if (kept == 0 || (kept & barred) != 0 || (skipped & mask.blocks) != 0) continue;
      mask.rows |= 1U << row;
      mask.blocks |= kept;
      barred |= skipped;
      kept_ &= ~(kRow << kBitsARow * row);
    }
    return mask;
  }

 private:
  using Bits = unsigned long long;
  static constexpr int kBitsARow = kMostBlocks * kMostBlocks;
  static constexpr Bits kRow = (1U << kBitsARow) - 1;

  const BlockWeights& a_;
  const BlockWeights& b_;
  // These have a bit for each product of blocks, by A's row, then k, and then B's column.
  Bits kept_ = 0;
  Bits skipped_ = 0;
};

}  // namespace smmforge::kernel::masked
