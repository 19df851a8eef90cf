// The operations on fields of one layout. pencil/move.cuh has those between layouts.
#pragma once

#include "pencil/move.cuh"

namespace smmforge::kernel::pencil {

// home = alpha * others[0] + beta * home
template <class T, int Threads, int Unroll>
SMMFORGE_INLINE void axpby(const Arguments& args) {
  const Index first = Index{block_x()} * Threads * Unroll + thread_index();
  const Index left = points_in(args.box) - first;
  const T* x = static_cast<const T*>(args.others[0]) + first;
  T* y = static_cast<T*>(args.home) + first;
  await_earlier_kernels();
  T results[Unroll];
  SMMFORGE_UNROLL
  for (int n = 0; n < Unroll; ++n) {
    const int e = n * Threads < left ? n * Threads : static_cast<int>(left) - 1;
    results[n] = static_cast<T>(args.alpha) * x[e] + static_cast<T>(args.beta) * y[e];
  }
  SMMFORGE_UNROLL
  for (int n = 0; n < Unroll; ++n) {
    if (n * Threads < left) y[n * Threads] = results[n];
  }
}

// others[0] and others[1] get the first and the last valid positions of each line of home.
template <class T, int Threads>
SMMFORGE_INLINE void pack_halo(const Arguments& args) {
  const Layout layout = args.route.home;
  const Index width = args.route.width;
  const Index e = Index{block_x()} * Threads + thread_index();
  await_earlier_kernels();
  if (e >= halo_length(layout, args.box, args.depth)) return;
  const Index group = e / (width * args.depth);
  const T* start =
      static_cast<const T*>(args.home) + e + group * width * (along(layout, args.box) - args.depth);
  static_cast<T*>(args.others[0])[e] = *start;
  static_cast<T*>(args.others[1])[e] = start[width * (along(layout, args.valid) - args.depth)];
}

// In a fixed order. The result is thread 0's.
SMMFORGE_INLINE double sum_over_block(double value, int threads) {
  auto* warp_sums = reinterpret_cast<double*>(shared_memory());
  value = sum_over_lanes(value);
  if (lane_index() == 0) warp_sums[thread_index() / kWarpSize] = value;
  sync_block();
  return sum_over_lanes(lane_index() < threads / kWarpSize ? warp_sums[lane_index()] : 0.0);
}

// A sum for each tile of the valid points. Padding is never read.
template <class T, Route Fixed, Tile Size, int Unroll>
SMMFORGE_INLINE void dot_tile(const Arguments& args) {
  const Route route = Fixed.width > 0 ? Fixed : args.route;
  const Walk<Size> walk(route, route.home, args.box, corner_of<Size>(block_x(), args.valid),
                        args.valid);
  await_earlier_kernels();
  double sum = 0;
  SMMFORGE_UNROLL_BY(1)
  for (int first = 0; first < Walk<Size>::kCount; first += Unroll) {
    T x[Unroll];
    T y[Unroll];
    SMMFORGE_UNROLL
    for (int n = 0; n < Unroll; ++n) {
      const Index offset = walk.offset(first + n);
      x[n] =
          walk.inside(first + n) ? load_constant(static_cast<const T*>(args.home) + offset) : T{};
      y[n] = walk.inside(first + n) ? load_constant(static_cast<const T*>(args.others[0]) + offset)
                                    : T{};
    }
    SMMFORGE_UNROLL
    for (int n = 0; n < Unroll; ++n) sum = fused_multiply_add(x[n], y[n], sum);
  }
  sum = sum_over_block(sum, Size.threads);
  if (thread_index() == 0) args.sums[block_x()] = sum;
}

template <class T, Route Fixed, int Unroll>
SMMFORGE_INLINE void dot_tiles(const Arguments& args) {
  if (has_thin_dot_tiles(args.valid)) {
    dot_tile<T, Fixed, kThinDotTile, Walk<kThinDotTile>::kCount>(args);
  } else {
    dot_tile<T, Fixed, kDotTile, Unroll>(args);
  }
}

template <int Threads>
SMMFORGE_INLINE void total_tiles(const Arguments& args) {
  const Index tiles = dot_tiles_in(args.valid);
  await_earlier_kernels();
  double sum = 0;
  SMMFORGE_UNROLL_BY(8)
  for (Index tile = thread_index(); tile < tiles; tile += Threads) sum += args.sums[tile];
  sum = sum_over_block(sum, Threads);
  if (thread_index() == 0) *args.result = sum;
}

}  // namespace smmforge::kernel::pencil
