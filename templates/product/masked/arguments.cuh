// What the host and the masked patch kernel agree on, beyond product/patch/arguments.cuh.
//
// A piece is masked if it is a superblock, and the filter must decide on each of its blocks.
#pragma once

#include "product/patch/arguments.cuh"

namespace smmforge::kernel::masked {

inline constexpr int kMostBlocks = 4;  // A piece has at most this many along a side.

// In a packed piece this follows the patch kernel's header.
struct BlockWeights {
  // These have two bits for each row, and for each k, with the number of its block.
  unsigned long long row_blocks;
  unsigned long long k_blocks;
  double weights[kMostBlocks][kMostBlocks];  // They go by row and k, and are -1 for no block.
};

inline constexpr int kHeaderBytes = sizeof(patch::Header) + sizeof(BlockWeights);
static_assert(kHeaderBytes % patch::kPlaceBytes == 0);

}  // namespace smmforge::kernel::masked
