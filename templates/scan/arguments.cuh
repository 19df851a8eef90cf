// What the host and the prefix-sum kernels agree on.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::scan {

// output[i] is `scale` times the sum of the inputs before i, for i up to `count`. It may be the
// input. The unscaled sum of all goes to `total`.
struct Arguments {
  const int* input;
  int* output;
  int* tile_sums;
  int* total;
  int count;
  int scale;
};

inline constexpr int kThreads = 256;
inline constexpr int kEach = 8;
inline constexpr int kTile = kThreads * kEach;

SMMFORGE_INLINE constexpr int tiles_for(int count) { return count / kTile + 1; }

}  // namespace smmforge::kernel::scan
