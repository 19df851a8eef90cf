// An exclusive prefix sum in three launches: the sum of each tile, the prefix sum of those in one
// thread block, and then each tile again.
#pragma once

#include "common/warp.cuh"
#include "scan/arguments.cuh"

namespace smmforge::kernel::scan {

// Calls put(index, sum before it) for the tile's indices, and returns the tile's sum.
template <class Put>
SMMFORGE_INLINE int scan_tile(const int* input, int count, int tile, Put put) {
  const Index first = Index{tile} * kTile + Index{thread_index()} * kEach;
  int values[kEach];
  int mine = 0;
  SMMFORGE_UNROLL
  for (int i = 0; i < kEach; ++i) mine += values[i] = first + i < count ? input[first + i] : 0;
  int through = mine;
  for (int step = 1; step < kWarpSize; step *= 2) {
    const int below = shuffle(through, larger(lane_index() - step, 0));
    if (lane_index() >= step) through += below;
  }
  auto* warp_sums = reinterpret_cast<int*>(shared_memory());
  sync_block();  // an earlier tile's sums have been read
  if (lane_index() == kWarpSize - 1) warp_sums[thread_index() / kWarpSize] = through;
  sync_block();
  int before = through - mine;
  int total = 0;
  for (int warp = 0; warp < kThreads / kWarpSize; ++warp) {
    if (warp == thread_index() / kWarpSize) before += total;
    total += warp_sums[warp];
  }
  SMMFORGE_UNROLL
  for (int i = 0; i < kEach; before += values[i++]) {
    if (first + i <= count) put(first + i, before);
  }
  return total;
}

SMMFORGE_INLINE void sum_tiles(const Arguments& args) {
  await_earlier_kernels();
  const int sum =
      scan_tile(args.input, args.count, block_x(), [](Index /*index*/, int /*before*/) {});
  if (thread_index() == 0) args.tile_sums[block_x()] = sum;
}

SMMFORGE_INLINE void scan_sums(const Arguments& args) {
  const int tiles = tiles_for(args.count);
  await_earlier_kernels();
  int carried = 0;
  for (int tile = 0; tile * kTile < tiles; ++tile) {
    carried += scan_tile(args.tile_sums, tiles, tile, [&](Index index, int before) {
      if (index < tiles) args.tile_sums[index] = carried + before;
    });
  }
  if (thread_index() == 0) *args.total = carried;
}

SMMFORGE_INLINE void scan_tiles(const Arguments& args) {
  await_earlier_kernels();
  const unsigned carried = args.tile_sums[block_x()];
  scan_tile(args.input, args.count, block_x(), [&](Index index, int before) {
    args.output[index] = static_cast<int>((carried + before) * args.scale);
  });
}

}  // namespace smmforge::kernel::scan
