// C = A * B for a batch of small dense matrices with any strides.
//
// A warp has one tile of one C. It loads fragments straight from global
// memory, a few steps over k at a time, and L1 joins the loads that share a sector. The tile goes
// out through shared memory, so that stores are consecutive. Sums run over k in order, whatever the
// tile.
#pragma once

#include "batch/arguments.cuh"
#include "smm/engines.cuh"

namespace smmforge::kernel::batch {

// Fragment i is `step` rows further, and exists if i * step is less than `rows`.
template <class T, int Count>
SMMFORGE_INLINE void load_fragments(T (&fragments)[Count], const T* first, Index stride, int step,
                                    int rows) {
  SMMFORGE_UNROLL
  for (int i = 0; i < Count; ++i)
    fragments[i] = i * step < rows ? load_constant(first + i * step * stride) : T{};
}

template <class T>
SMMFORGE_INLINE void store_tile(T* c, Strides strides, const T* tile, int pitch, int rows,
                                int cols) {
  const int more_rows = kWarpSize / cols;
  const int more_cols = kWarpSize - more_rows * cols;
  int row = lane_index() / cols;
  int col = lane_index() - row * cols;
  while (row < rows) {
    c[row * strides.down + col * strides.across] = tile[row * pitch + col];
    const bool wraps = col + more_cols >= cols;
    col += wraps ? more_cols - cols : more_cols;
    row += wraps ? more_rows + 1 : more_rows;
  }
}

template <class T, Tiling Plan>
SMMFORGE_INLINE void multiply_batch(const Arguments& args) {
  using Engine = smm::EngineFor<T, Plan.math, Plan.tile_m, Plan.tile_n>;
  constexpr int kLanesOfK = Plan.math == Math::kFma ? 1 : 4;
  constexpr int kPitch = Plan.pitch();
  constexpr int kElements = Plan.tile_elements();
  const int tiles_across = ceil_div(args.n, 8 * Plan.tile_n);
  const int tiles = ceil_div(args.m, 8 * Plan.tile_m) * tiles_across;
  Index matrix = Index{block_x()} * Plan.warps + warp_index();
  int top = 0;
  int left = 0;
  if (tiles > 1) {
    const int tile = static_cast<int>(matrix % tiles);
    matrix /= tiles;
    top = tile / tiles_across * 8 * Plan.tile_m;
    left = tile % tiles_across * 8 * Plan.tile_n;
  }
  await_earlier_kernels();
  if (matrix >= args.count) return;
  const int rows = smaller(args.m - top, 8 * Plan.tile_m);
  const int cols = smaller(args.n - left, 8 * Plan.tile_n);
  const Strides in_a = args.a_strides;
  const Strides in_b = args.b_strides;
  const T* a = static_cast<const T*>(args.a) + matrix * in_a.matrix +
               (top + Engine::row_lane()) * in_a.down + Engine::k_lane() * in_a.across;
  const T* b = static_cast<const T*>(args.b) + matrix * in_b.matrix +
               (left + Engine::col_lane()) * in_b.across + Engine::k_lane() * in_b.down;

  Engine engine;
  for (int first = 0; first < args.k; first += Plan.depth * kLanesOfK) {
    T of_a[Plan.depth][Engine::kFragmentsA];
    T of_b[Plan.depth][Engine::kFragmentsB];
    SMMFORGE_UNROLL
    for (int step = 0; step < Plan.depth; ++step) {
      const bool exists = first + step * kLanesOfK + Engine::k_lane() < args.k;
      load_fragments(of_a[step], a, in_a.down, 8, exists ? rows - Engine::row_lane() : 0);
      load_fragments(of_b[step], b, in_b.across, Engine::kColStep,
                     exists ? cols - Engine::col_lane() : 0);
      a += kLanesOfK * in_a.across;
      b += kLanesOfK * in_b.down;
    }
    SMMFORGE_UNROLL
    for (int step = 0; step < Plan.depth; ++step)
      engine.step(of_a[step], of_b[step], 8 * Plan.tile_m, 8 * Plan.tile_n);
  }

  T* tile = reinterpret_cast<T*>(shared_memory()) + warp_index() * kElements;
  engine.drain([&](int row, int col, T value) { tile[row * kPitch + col] = value; });
  sync_warp();
  const Strides in_c = args.c_strides;
  T* c = static_cast<T*>(args.c) + matrix * in_c.matrix + top * in_c.down + left * in_c.across;
  store_tile(c, in_c, tile, kPitch, rows, cols);
}

}  // namespace smmforge::kernel::batch
