// Where a piece of a product goes.
#pragma once

#include "pattern/lists.cuh"

namespace smmforge::kernel::product {

// A part of a block, along one of its sides.
struct Piece {
  int block;  // the block row or column
  int first;
  int length;
  int whole;
};

// A piece that C lacks has no rows.
struct alignas(16) Target {
  Index offset;
  unsigned short stride;  // from column to column of what is stored
  unsigned char rows;
  unsigned char cols;
  unsigned char reading;  // the flags that turn the product into what is stored

  SMMFORGE_INLINE int place(int row, int col) const {
    const bool flipped = pattern::Reading{reading}.flipped();
    return row * (flipped ? stride : 1) + col * (flipped ? 1 : stride);
  }
};

// `block` is the offset of the stored block. Below the diagonal of a result with a symmetry that is
// the mirror image.
SMMFORGE_INLINE Target target_of(Index block, Piece row, Piece col, pattern::Symmetry symmetry) {
  const bool mirrored = pattern::View{symmetry}.mirrors(row.block, col.block);
  const Piece down = mirrored ? col : row;
  const Piece across = mirrored ? row : col;
  return {block + down.first + across.first * down.whole, static_cast<unsigned short>(down.whole),
          static_cast<unsigned char>(row.length), static_cast<unsigned char>(col.length),
          static_cast<unsigned char>(mirrored ? pattern::mirror_of(symmetry).flags : 0)};
}

}  // namespace smmforge::kernel::product
