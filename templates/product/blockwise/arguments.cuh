// What the host and the kernel that makes C block by block agree on.
#pragma once

#include "product/target.cuh"
#include "smm/arguments.cuh"

namespace smmforge::kernel::blockwise {

using smm::Math;

// A by its rows, or B by its columns.
struct Factor {
  pattern::Lists lists;
  pattern::Source source;
  const double* weights;  // null without a filter
  // These are the flags of the blocks on, below and above the diagonal.
  int readings[3] = {source.view.at(0, 0).flags, source.view.at(1, 0).flags,
                     source.view.at(0, 1).flags};

  SMMFORGE_INLINE int reading(int list, int key) const {
    return list == key ? readings[0] : (list > key ? readings[1] : readings[2]);
  }
};

// Blocks are taken in strips that are this wide, down all rows, so that those in work at one time
// share columns of B in L2 as well as rows of A. Rows count as equally long, which makes the order
// a guess that is always a permutation.
struct Strips {
  static constexpr int kWidest = 128;
  int row_length;
  int rows;
  int width;

  static SMMFORGE_INLINE constexpr Strips over(int blocks, int block_rows) {
    const int length = ceil_div(blocks, block_rows);
    return {length, ceil_div(blocks, length), ceil_div(length, ceil_div(length, kWidest))};
  }

  SMMFORGE_INLINE constexpr unsigned turns() const {
    return 1U * round_up(row_length, width) * rows;
  }

  // It may be -1, or past the last block.
  SMMFORGE_INLINE constexpr int block(unsigned turn) const {
    const unsigned line = turn / width;
    const int place = static_cast<int>(line / rows * width + turn % width);
    return place < row_length ? static_cast<int>(line % rows) * row_length + place : -1;
  }
};

// Says where the elements of one operand lie that a tile of C needs for one step over k.
struct alignas(16) Slab {
  const void* corner;
  // The low half is the stride along the tile's side, and the high half that along k. With two
  // members of one size, the compiler reads the whole with one instruction.
  Index strides;

  SMMFORGE_INLINE unsigned place(int row, int k) const {
    return row * static_cast<int>(strides) + k * static_cast<int>(strides >> 32);
  }
};

// Describes a block of C that a warp will compute. Its m is 0 if there is none.
struct alignas(16) Turn {
  int row;
  int col;
  int m;
  int n;
  Index offset;
  bool by_index;  // Its products are found from the indices of A and B.
};

inline constexpr int kTurnsAtOnce = 8;

// Each warp has one of these in shared memory, with a step from each of its lanes.
struct Steps {
  Slab a[kWarpSize];
  Slab b[kWarpSize];
  int depths[kWarpSize];    // This much of the product's k is left. It is 0 for no step.
  int readings[kWarpSize];  // The flags of B are 4 bits above those of A.
  Turn turns[kTurnsAtOnce];
};

struct Arguments {
  Factor a;
  Factor b;
  const int* depth_sizes;
  pattern::Blocks c;
  pattern::Symmetry symmetry;  // of C
  int count;                   // of its blocks
  Strips strips;
  int tiles;  // that the grid gives each of them at once
  void* c_values;
  Scaling scaling;
  const int* only_if;  // if given, it does nothing unless this is set
};

}  // namespace smmforge::kernel::blockwise
