// One thread block adds up the tallies of a pattern's parts. It writes the summary first, since the
// host waits for that, and finds the prefix sums while the host goes on.
#pragma once

#include "common/item_kernel.cuh"
#include "pattern/sum_up/arguments.cuh"
#include "scan/kernel.cuh"

namespace smmforge::kernel::sum_up {

// Returns the sum of the threads' tallies to thread 0. Only the first so many threads have any.
SMMFORGE_INLINE Tally sum_over_threads(Tally mine, int threads, Tally (&of_warps)[kWarps]) {
  const int warps = ceil_div(smaller(threads, scan::kThreads), kWarpSize);
  if (thread_index() / kWarpSize < warps) {
    mine = mine.over(GpuLanes<1>{lane_index(), kWarpSize});
    if (lane_index() == 0) of_warps[thread_index() / kWarpSize] = mine;
  }
  sync_block();
  for (int warp = 1; thread_index() == 0 && warp < warps; ++warp) mine += of_warps[warp];
  return mine;
}

template <class Sum>
SMMFORGE_INLINE void scan_parts(const Arguments& args, Index Tally::*number, Sum* sums) {
  Index carried = 0;
  for (int chunk = 0; sums != nullptr && chunk < scan::chunks_for(args.count); ++chunk) {
    carried += scan::scan_chunk<Index>(
        [&](Index part) { return args.parts[part].*number; }, args.count, chunk,
        [&](Index part, Index before) { sums[part] = static_cast<Sum>(carried + before); });
  }
}

SMMFORGE_INLINE void add_tallies(const Arguments& args) {
  await_earlier_kernels();
  Tally mine;
  for (Index first = thread_index(); first < args.count; first += scan::kChunk) {
    Tally some[scan::kEach];
    SMMFORGE_UNROLL
    for (int i = 0; i < scan::kEach; ++i) {
      const Index part = first + i * scan::kThreads;
      if (part < args.count) some[i] = args.parts[part];
    }
    for (const Tally& each : some) mine += each;
  }
  const pattern::Totals totals = args.totals != nullptr ? *args.totals : pattern::Totals{};
  mine = sum_over_threads(mine, args.count, *reinterpret_cast<Tally(*)[kWarps]>(shared_memory()));
  if (thread_index() == 0) *args.summary = {mine, totals};
  scan_parts(args, &Tally::count, args.first_blocks);
  scan_parts(args, &Tally::length, args.first_elements);
}

}  // namespace smmforge::kernel::sum_up
