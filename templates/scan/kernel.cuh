// An exclusive prefix sum in three launches: the sum of each chunk, the prefix sum of those in one
// thread block, and then each chunk again. A single chunk needs only the last.
#pragma once

#include "common/prefix_sums.cuh"
#include "scan/arguments.cuh"

namespace smmforge::kernel::scan {

// Returns the sum of `mine` over the threads before this one, and sets `total` to the sum over all.
// It uses a Sum for each warp at the start of shared memory.
template <class Sum>
SMMFORGE_INLINE Sum sum_before_thread(Sum mine, Sum& total) {
  const Sum through = sum_through_lane(mine);
  auto* warp_sums = reinterpret_cast<Sum*>(shared_memory());
  sync_block();  // an earlier call's sums have been read
  if (lane_index() == kWarpSize - 1) warp_sums[thread_index() / kWarpSize] = through;
  sync_block();
  Sum before = through - mine;
  total = 0;
  for (int warp = 0; warp < kThreads / kWarpSize; ++warp) {
    if (warp == thread_index() / kWarpSize) before += total;
    total += warp_sums[warp];
  }
  return before;
}

// Calls put(index, sum of get() before it) for the chunk's indices up to `count`, and returns the
// chunk's sum.
template <class Sum>
SMMFORGE_INLINE Sum scan_chunk(auto get, int count, int chunk, auto put) {
  const Index first = Index{chunk} * kChunk + Index{thread_index()} * kEach;
  decltype(get(first)) values[kEach];
  Sum mine = 0;
  SMMFORGE_UNROLL
  for (int i = 0; i < kEach; ++i) mine += values[i] = first + i < count ? get(first + i) : 0;
  Sum total = 0;
  Sum before = sum_before_thread(mine, total);
  SMMFORGE_UNROLL
  for (int i = 0; i < kEach; before += values[i++]) {
    if (first + i <= count) put(first + i, before);
  }
  return total;
}

SMMFORGE_INLINE auto elements_of(const auto* array) {
  return [array](Index index) { return array[index]; };
}

SMMFORGE_INLINE void sum_chunks(const Arguments& args) {
  await_earlier_kernels();
  const auto sum = scan_chunk<Index>(elements_of(args.input), args.count, block_x(),
                                     [](Index /*index*/, Index /*before*/) {});
  if (thread_index() == 0) args.chunk_sums[block_x()] = sum;
}

SMMFORGE_INLINE void scan_sums(const Arguments& args) {
  const int chunks = chunks_for(args.count);
  await_earlier_kernels();
  Index carried = 0;
  for (int chunk = 0; chunk * kChunk < chunks; ++chunk) {
    carried += scan_chunk<Index>(elements_of(args.chunk_sums), chunks, chunk,
                                 [&](Index index, Index before) {
                                   if (index < chunks) args.chunk_sums[index] = carried + before;
                                 });
  }
}

SMMFORGE_INLINE void scan_chunks(const Arguments& args) {
  await_earlier_kernels();
  const Index carried = block_x() == 0 ? 0 : args.chunk_sums[block_x()];
  scan_chunk<Index>(elements_of(args.input), args.count, block_x(),
                    [&](Index index, Index before) { args.put(index, carried + before); });
}

}  // namespace smmforge::kernel::scan
