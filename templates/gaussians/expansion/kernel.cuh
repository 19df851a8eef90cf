// A warp expands or contracts one task, as pair.cuh describes. The greatest angular momentum of the
// list is compiled in, and sets the size of each warp's shared memory.
#pragma once

#include "common/warp.cuh"
#include "gaussians/expansion/pair.cuh"

namespace smmforge::kernel::expansion {

struct WarpLanes {
  static constexpr int count = kWarpSize;
  int index;

  static SMMFORGE_INLINE void sync() { sync_warp(); }
  static SMMFORGE_INLINE double sum(double value) { return sum_over_lanes(value); }
  static SMMFORGE_INLINE void add(double* target, double value) { atomic_add(target, value); }
};

template <int MostL, int Warps, bool Contracts>
SMMFORGE_INLINE void transform_tasks(const Arguments& args) {
  const int warp = warp_index();
  const int task = block_x() * Warps + warp;
  await_earlier_kernels();
  if (task >= args.system.count || args.system.gaussians[task].radius < 0) return;
  Pair<MostL, WarpLanes> pair(args, task, reinterpret_cast<Scratch<MostL>*>(shared_memory())[warp],
                              {lane_index()});
  if constexpr (Contracts) {
    pair.contract();
  } else {
    pair.expand();
  }
}

}  // namespace smmforge::kernel::expansion
