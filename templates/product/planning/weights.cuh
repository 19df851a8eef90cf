// DBCSR's filter, as a weight for each block: a product is skipped if its two multiply to under 1.
#pragma once

#include "product/masked/arguments.cuh"

namespace smmforge::kernel::planning {

// For each block of an operand's listing, with one thread.
struct Weigh {
  static constexpr const char* kName = "weigh";
  pattern::Blocks blocks;
  const int* numbers;  // of the stored blocks; null if they are the same
  const double* norms;
  double* weights;
  bool in_floats;
  double scale = 1;
  double threshold = 0;             // for A, whose rows share it out
  const int* row_counts = nullptr;  // null for the listing's own

  template <class>
  SMMFORGE_INLINE void run(Index at, auto /*lanes*/) const {
    double weight = scale * norms[numbers != nullptr ? numbers[at] : at];
    if (in_floats) weight = static_cast<float>(weight * weight);
    if (threshold > 0) weight /= limit(blocks.rows[at]);
    // A NaN weighs as much as anything can, so that it reaches the result.
    weights[at] = weight >= 0 ? weight : 0x1p1023 * (2 + threshold);
  }

 private:
  SMMFORGE_INLINE double limit(int row) const {
    const Range mine = blocks.lists.of(row);
    const int count = larger(1, row_counts != nullptr ? row_counts[row] : mine.end - mine.begin);
    // Just under the share, so that rounding does not skip a product that equals it.
    if (!in_floats) return threshold / count * (1 - 0x1p-50);
    // The exact product of two floats rounds to less than a third where it is under the midpoint
    // between that and the float before.
    const float share = static_cast<float>(threshold) / static_cast<float>(count);
    const double squared = share * share;
    return (squared + static_cast<float>(squared * (1 - 0x1p-24))) / 2;
  }
};

// For each superblock, with one thread. It weighs as much as its heaviest block, so no
// product is lost that the blocks' weights would keep.
struct WeighSuperblocks {
  static constexpr const char* kName = "weigh_superblocks";
  pattern::Blocks superblocks;
  pattern::Blocks blocks;
  const int* first_rows;  // of blocks, for each row of superblocks and one more
  const int* first_cols;
  const double* block_weights;
  double* weights;
  masked::BlockWeights* for_masks = nullptr;

  template <class>
  SMMFORGE_INLINE void run(Index at, auto /*lanes*/) const {
    const int down = superblocks.rows[at];
    const int across = superblocks.lists.keys[at];
    const Range rows{first_rows[down], first_rows[down + 1]};
    const Range cols{first_cols[across], first_cols[across + 1]};
    if (for_masks != nullptr) {
      for_masks[at].row_blocks = numbered(rows, blocks.row_sizes);
      for_masks[at].k_blocks = numbered(cols, blocks.col_sizes);
      for (auto& row : for_masks[at].weights) {
        for (double& weight : row) weight = -1;
      }
    }
    double most = 0;
    for (int row = rows.begin; row < rows.end; ++row) {
      const pattern::List list = blocks.lists[row];
      for (int block = list.lower_bound(cols.begin);
           block < list.range.end && list.keys[block] < cols.end; ++block) {
        most = larger(most, block_weights[block]);
        if (for_masks != nullptr)
          for_masks[at].weights[row - rows.begin][list.keys[block] - cols.begin] =
              block_weights[block];
      }
    }
    weights[at] = most;
  }

 private:
  // Each block adds 1 to the two bits of every line that comes after it.
  static SMMFORGE_INLINE unsigned long long numbered(Range members, const int* sizes) {
    constexpr unsigned long long kOnes = 0x5555555555555555;
    unsigned long long numbers = 0;
    for (int block = members.begin, line = 0; block + 1 < members.end; ++block) {
      line += sizes[block];
      if (line < 8 * patch::kMostUnits) numbers += kOnes << 2 * line;
    }
    return numbers;
  }
};

}  // namespace smmforge::kernel::planning
