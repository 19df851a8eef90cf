// Transposes packed column-major blocks in place.
//
// A thread block copies a few blocks to its stage and writes them back transposed, so that both
// passes over global memory are consecutive. The stage is shared memory, or global memory for a
// block too large for that.
#pragma once

#include "common/warp.cuh"
#include "transpose/arguments.cuh"

namespace smmforge::kernel::transpose {

template <class T, Specialisation P>
SMMFORGE_INLINE void through_stage(const Arguments& args, T* stage, int group) {
  const unsigned rows = P.rows > 0 ? P.rows : args.rows;
  const unsigned cols = P.rows > 0 ? P.cols : args.cols;
  const unsigned size = rows * cols;
  const unsigned pitch = pitch_of(static_cast<int>(rows));
  for (Index first = Index{block_x()} * group; first < args.count;
       first += Index{grid_x()} * group) {
    const unsigned total = smaller(group, static_cast<int>(args.count - first)) * size;
    const auto element = [&](unsigned e) {
      const int offset = load_constant(args.offsets + first + e / size);
      return static_cast<T*>(args.data) + (static_cast<unsigned>(offset) + e % size);
    };
    for (unsigned start = thread_index(); start < total; start += P.threads * P.unroll) {
      T values[P.unroll];
      SMMFORGE_UNROLL
      for (int i = 0; i < P.unroll; ++i)
        values[i] = *element(smaller(start + i * P.threads, total - 1));
      SMMFORGE_UNROLL
      for (int i = 0; i < P.unroll; ++i) {
        const unsigned e = start + i * P.threads;
        if (e < total) stage[e / rows * pitch + e % rows] = values[i];
      }
    }
    sync_block();
    for (unsigned start = thread_index(); start < total; start += P.threads * P.unroll) {
      SMMFORGE_UNROLL
      for (int i = 0; i < P.unroll; ++i) {
        const unsigned e = start + i * P.threads;
        if (e < total) *element(e) = stage[(e / size * cols + e % cols) * pitch + e % size / cols];
      }
    }
    sync_block();
  }
}

template <class T, Specialisation P>
SMMFORGE_INLINE void transpose_blocks(const Arguments& args) {
  const int rows = P.rows > 0 ? P.rows : args.rows;
  const int cols = P.rows > 0 ? P.cols : args.cols;
  const int group = blocks_per_stage(P, rows, cols, sizeof(T));
  await_earlier_kernels();
  if (group > 0) {
    through_stage<T, P>(args, reinterpret_cast<T*>(shared_memory()), group);
  } else {
    through_stage<T, P>(args,
                        static_cast<T*>(args.spill) + Index{block_x()} * pitch_of(rows) * cols, 1);
  }
}

}  // namespace smmforge::kernel::transpose
