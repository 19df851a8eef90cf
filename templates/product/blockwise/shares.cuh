// Each lane of a warp has some number of items, and all are numbered through in the lanes' order.
// This tells a lane whose item a number is, so that the items can be dealt out one to a lane.
#pragma once

#include "common/prefix_sums.cuh"

namespace smmforge::kernel::blockwise {

// A warp calls all of its functions together.
class Shares {
 public:
  struct Item {
    int owner;
    int rank;  // This many of the owner's items come before it.
  };

  explicit SMMFORGE_INLINE Shares(int mine)
      : before_(sum_through_lane(mine)), total_(shuffle(before_, kWarpSize - 1)) {
    before_ -= mine;
  }

  SMMFORGE_INLINE int total() const { return total_; }

  // The last lane is taken to own all numbers from the total on.
  SMMFORGE_INLINE Item find(int number) const {
    int owner = 0;
    SMMFORGE_UNROLL
    for (int step = kWarpSize / 2; step > 0; step /= 2) {
      if (shuffle(before_, owner + step) <= number) owner += step;
    }
    return {owner, number - shuffle(before_, owner)};
  }

 private:
  int before_;
  int total_;
};

}  // namespace smmforge::kernel::blockwise
