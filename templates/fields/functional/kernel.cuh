// Evaluates a sum of functionals on a mesh. A warp is one part, and takes every `parts`-th run of
// 32 points, so that its sums have the same bits in every run.
#pragma once

#include "common/warp.cuh"
#include "fields/functional/point.cuh"

namespace smmforge::kernel::functional {

template <int Terms, int Spins>
SMMFORGE_INLINE void evaluate(const Arguments& args) {
  await_earlier_kernels();
  double sums[kSums] = {};
  SMMFORGE_UNROLL_BY(1)
  for (Index point = Index{block_x()} * kWarpSize + lane_index(); point < args.points;
       point += Index{args.parts} * kWarpSize) {
    evaluate_point<Terms, Spins>(args, point, sums);
  }
  SMMFORGE_UNROLL
  for (int i = 0; i < kSums; ++i) {
    const double sum = sum_over_lanes(sums[i]);
    if (lane_index() == 0) args.sums[block_x() * kSums + i] = sum;
  }
}

}  // namespace smmforge::kernel::functional
