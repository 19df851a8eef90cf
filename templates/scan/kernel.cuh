// An exclusive prefix sum in three launches: the sum of each chunk, the prefix sum of those in one
// thread block, and then each chunk again. A single chunk needs only the last.
#pragma once

#include "scan/arguments.cuh"
#include "scan/lanes.cuh"

namespace smmforge::kernel::scan {

// Calls put(index, sum before it) for the chunk's indices, and returns the chunk's sum. It uses a
// Sum for each warp at the start of shared memory.
template <class Sum, class Value, class Put>
SMMFORGE_INLINE Sum scan_chunk(const Value* input, int count, int chunk, Put put) {
  const Index first = Index{chunk} * kChunk + Index{thread_index()} * kEach;
  Value values[kEach];
  Sum mine = 0;
  SMMFORGE_UNROLL
  for (int i = 0; i < kEach; ++i) mine += values[i] = first + i < count ? input[first + i] : 0;
  const Sum through = sum_through_lane(mine);
  auto* warp_sums = reinterpret_cast<Sum*>(shared_memory());
  sync_block();  // an earlier chunk's sums have been read
  if (lane_index() == kWarpSize - 1) warp_sums[thread_index() / kWarpSize] = through;
  sync_block();
  Sum before = through - mine;
  Sum total = 0;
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

SMMFORGE_INLINE void sum_chunks(const Arguments& args) {
  await_earlier_kernels();
  const auto sum = scan_chunk<Index>(args.input, args.count, block_x(),
                                     [](Index /*index*/, Index /*before*/) {});
  if (thread_index() == 0) args.chunk_sums[block_x()] = sum;
}

SMMFORGE_INLINE void scan_sums(const Arguments& args) {
  const int chunks = chunks_for(args.count);
  await_earlier_kernels();
  Index carried = 0;
  for (int chunk = 0; chunk * kChunk < chunks; ++chunk) {
    carried += scan_chunk<Index>(args.chunk_sums, chunks, chunk, [&](Index index, Index before) {
      if (index < chunks) args.chunk_sums[index] = carried + before;
    });
  }
}

SMMFORGE_INLINE void scan_chunks(const Arguments& args) {
  await_earlier_kernels();
  const Index carried = block_x() == 0 ? 0 : args.chunk_sums[block_x()];
  scan_chunk<Index>(args.input, args.count, block_x(),
                    [&](Index index, Index before) { args.put(index, carried + before); });
}

}  // namespace smmforge::kernel::scan
