// Prefix sums over the lanes of a warp, and over the bits of a word.
#pragma once

#include "common/warp.cuh"

namespace smmforge::kernel {

// Returns the sum of this lane's value and those of the lanes before it. A warp asks together.
template <class Sum>
SMMFORGE_INLINE Sum sum_through_lane(Sum value) {
  for (int apart = 1; apart < kWarpSize; apart *= 2) {
    const Sum below = shuffle(value, larger(lane_index() - apart, 0));
    if (lane_index() >= apart) value += below;
  }
  return value;
}

SMMFORGE_INLINE int bits_below(unsigned bits, int position) {
  return count_bits(bits & ((1U << position) - 1));
}

// Returns the position of the set bit that has `rank` set bits below it.
SMMFORGE_INLINE int ranked_bit(unsigned bits, int rank) {
  int position = 0;
  SMMFORGE_UNROLL
  for (int step = 16; step > 0; step /= 2) {
    if (bits_below(bits, position + step) <= rank) position += step;
  }
  return position;
}

}  // namespace smmforge::kernel
