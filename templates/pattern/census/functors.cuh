// These functors count and select blocks. An item is a stretch of consecutive blocks, and has a
// warp. They need many registers, and so do not share a kernel with the other functors on patterns.
#pragma once

#include "common/items.cuh"
#include "pattern/lists.cuh"
#include "pattern/tally.cuh"

namespace smmforge::kernel::census {

using pattern::Arrays;
using pattern::Blocks;
using pattern::Tally;

// These are the blocks whose norm is not under the threshold, or without norms all of them.
struct HeavyBlocks {
  // A lane reads this many blocks before it uses the first.
  static constexpr int kTogether = 4;

  Blocks blocks;
  int count;  // This includes the light ones.
  const double* norms = nullptr;
  double threshold = 0;
  int stretch_length = 0;

  // A NaN is heavy.
  SMMFORGE_INLINE bool has(int at) const { return norms == nullptr || !(norms[at] < threshold); }

  struct Block {
    int at;
    int row;
    int col;
    int length;
    int row_before;  // This is the row of the block before it, or -1.
    bool exists;
    bool is_heavy;
    bool follows;  // The block to its left is present and heavy.
  };

  // Calls visit(block) for the blocks of a stretch in their order, on all lanes equally often.
  SMMFORGE_INLINE void each_in(Index stretch, auto lanes, auto visit) const {
    const Index end = smaller<Index>((stretch + 1) * stretch_length, count);
    for (Index first = stretch * stretch_length; first < end; first += kTogether * lanes.count) {
      Block some[kTogether];
      SMMFORGE_UNROLL
      for (int i = 0; i < kTogether; ++i) {
        const Index at = first + i * lanes.count + lanes.index;
        some[i] = block_at(static_cast<int>(smaller(at, end - 1)), at < end);
      }
      SMMFORGE_UNROLL
      for (const Block& block : some) visit(block);
    }
  }

 private:
  SMMFORGE_INLINE Block block_at(int at, bool exists) const {
    const int before = larger(at - 1, 0);
    const int row = blocks.rows[at];
    const int col = blocks.lists.keys[at];
    const int row_before = at > 0 ? blocks.rows[before] : -1;
    const int col_before = blocks.lists.keys[before];
    const bool is_heavy = has(at);
    const bool before_is_heavy = has(before);
    return {at,
            row,
            col,
            blocks.row_sizes[row] * blocks.col_sizes[col],
            row_before,
            exists,
            exists && is_heavy,
            before_is_heavy && row_before == row && col_before + 1 == col};
  }
};

struct TallyStretch {
  static constexpr const char* kName = "tally_stretch";
  HeavyBlocks heavy;
  Tally* tallies;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    Tally mine;
    heavy.each_in(item, lanes, [&](const HeavyBlocks::Block& block) {
      if (block.is_heavy) mine.add_block(block.row, block.col, block.length, block.follows ? 1 : 0);
    });
    const Tally all = mine.over(lanes);
    if (lanes.index == 0) tallies[item] = all;
  }
};

// Writes those arrays of the heavy blocks that it is given.
struct Select {
  static constexpr const char* kName = "select";
  HeavyBlocks heavy;
  // These two are the prefix sums of the stretches' tallies.
  const int* first_blocks;
  const Index* first_elements;
  int row_count = 0;
  Arrays to = {};
  Index* old_offsets = nullptr;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    int listed = first_blocks[item];
    Index elements = first_elements[item];
    heavy.each_in(item, lanes, [&](const HeavyBlocks::Block& block) {
      const Range rank = lanes.rank(block.is_heavy);
      const int place = listed + rank.begin;
      listed += rank.end;
      if (block.is_heavy && old_offsets != nullptr)
        old_offsets[place] = heavy.blocks.offsets[block.at];
      if (block.exists && to.starts != nullptr) list(block, place);
      if (to.offsets == nullptr) return;
      const Index offset = lanes.take_room(elements, Index{block.is_heavy ? block.length : 0});
      if (block.is_heavy) to.place(place, offset, block.length);
    });
  }

 private:
  // The first block of a row also starts the empty rows before it, and the last block of all starts
  // those after it.
  SMMFORGE_INLINE void list(const HeavyBlocks::Block& block, int place) const {
    if (block.is_heavy) to.name(place, block.row, block.col);
    for (int row = block.row_before + 1; row <= block.row; ++row) to.starts[row] = place;
    if (block.at + 1 < heavy.count) return;
    for (int row = block.row; row < row_count; ++row)
      to.starts[row + 1] = place + (block.is_heavy ? 1 : 0);
  }
};

using Functors = FunctorList<TallyStretch, Select>;

}  // namespace smmforge::kernel::census
