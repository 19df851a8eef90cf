// Moves rectangles between a dense matrix and a packed array. Both a block-cyclic matrix and a
// block-sparse one are lists of such tiles.
#pragma once

#include "dense/view.cuh"

namespace smmforge::kernel::dense {

struct Tile {
  Index offset;  // of its first element in the packed array
  int stride;    // from one of its columns to the next there
  int row;       // of its first element in the dense matrix
  int col;
  int rows;
  int cols;
  // If this is 1 or -1, the tile also stands for its transpose times that sign. It is then spread
  // to both places, and it is collected from the transposed one.
  int mirror;
};

// An item is a tile.
struct MoveTiles {
  static constexpr const char* kName = "move_tiles";
  const Tile* tiles;
  View dense;
  View packed;  // as one column
  bool collects;

  template <class T>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    const Tile tile = tiles[item];
    const auto mirrored = [&](c128 value) {
      return c128{tile.mirror * value.re, tile.mirror * value.im};
    };
    for (int e = lanes.index; e < tile.rows * tile.cols; e += lanes.count) {
      const int i = tile.row + e % tile.rows;
      const int j = tile.col + e / tile.rows;
      const Index at = tile.offset + (i - tile.row) + Index{j - tile.col} * tile.stride;
      if (collects) {
        packed.set(at, 0, tile.mirror == 0 ? dense.get(i, j) : mirrored(dense.get(j, i)));
        continue;
      }
      const c128 value = packed.get(at, 0);
      dense.set(i, j, value);
      if (tile.mirror != 0) dense.set(j, i, mirrored(value));
    }
  }
};

}  // namespace smmforge::kernel::dense
