// The sum of squares of each of many blocks, summed in double and stored as float.
//
// The host does not know the blocks' lengths. So a warp reads those of its share, at most 32, and
// gives each block as few lanes as load the longest one in a single round.
#pragma once

#include "common/warp.cuh"
#include "norms/arguments.cuh"

namespace smmforge::kernel::norms {

template <class T>
SMMFORGE_INLINE double square(T value) {
  if constexpr (kIsComplex<T>) {
    return square(value.re) + square(value.im);
  } else {
    return static_cast<double>(value) * value;
  }
}

template <class T, int Unroll>
SMMFORGE_INLINE double sum_of_squares(const T* block, int length, int lane, int lanes) {
  double sum = 0;
  for (int first = lane; first < length; first += lanes * Unroll) {
    T values[Unroll];
    SMMFORGE_UNROLL
    for (int i = 0; i < Unroll; ++i) {
      values[i] = first + i * lanes < length ? load_constant(block + first + i * lanes) : T{};
    }
    SMMFORGE_UNROLL
    for (const T value : values) sum += square(value);
  }
  return sum_over_lanes(sum, lanes);
}

template <class T, int Warps, int Unroll>
SMMFORGE_INLINE void block_norms(const Arguments& args) {
  const Range share = share_of({0, args.count}, block_x() * Warps + warp_index(), grid_x() * Warps);
  await_earlier_kernels();
  for (int first = share.begin; first < share.end; first += kWarpSize) {
    const int blocks = smaller(kWarpSize, share.end - first);
    const bool exists = lane_index() < blocks;
    const int offset = exists ? args.offsets[first + lane_index()] : 0;
    const int length = exists ? args.lengths[first + lane_index()] : 0;
    int shift = 0;
    while (shift < 5 && ballot(length > Unroll << shift) != 0) ++shift;
    const int lane = lane_index() & ((1 << shift) - 1);
    for (int done = 0; done < blocks; done += kWarpSize >> shift) {
      const int which = done + (lane_index() >> shift);
      const T* block = static_cast<const T*>(args.data) + shuffle(offset, which);
      const double sum = sum_of_squares<T, Unroll>(block, shuffle(length, which), lane, 1 << shift);
      if (lane == 0 && which < blocks) args.norms[first + which] = static_cast<float>(sum);
    }
  }
}

}  // namespace smmforge::kernel::norms
