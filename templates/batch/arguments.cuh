// What the host and the kernel for batches of dense products agree on.
#pragma once

#include "smm/arguments.cuh"

namespace smmforge::kernel::batch {

using smm::Math;

// In elements, of any sign: from one matrix to the next, down a column, and along a row.
struct Strides {
  Index matrix;
  Index down;
  Index across;
};

// C = A * B for each of `count` matrices. It is fastest where C's rows are contiguous.
struct Arguments {
  const void* a;
  const void* b;
  void* c;
  Strides a_strides;
  Strides b_strides;
  Strides c_strides;
  int count;
  int m;
  int n;
  int k;
};

struct Tiling {
  Math math;
  int tile_m;  // a warp's tile of C, in units of 8
  int tile_n;
  int depth;  // steps over k that are loaded together
  int warps;

  // A tile in shared memory is row-major. An odd pitch spreads a column over the banks.
  SMMFORGE_INLINE constexpr int pitch() const { return 8 * tile_n + 1; }
  SMMFORGE_INLINE constexpr int tile_elements() const { return 8 * tile_m * pitch(); }
};

}  // namespace smmforge::kernel::batch
