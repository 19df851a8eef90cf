// A prefix sum over the lanes of a warp.
#pragma once

#include "common/warp.cuh"

namespace smmforge::kernel::scan {

// Returns the sum of this lane's value and those of the lanes before it. A warp asks together.
template <class Sum>
SMMFORGE_INLINE Sum sum_through_lane(Sum value) {
  for (int apart = 1; apart < kWarpSize; apart *= 2) {
    const Sum below = shuffle(value, larger(lane_index() - apart, 0));
    if (lane_index() >= apart) value += below;
  }
  return value;
}

}  // namespace smmforge::kernel::scan
