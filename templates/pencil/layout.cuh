// x3d2's field layouts as index maps, and what the host and the pencil kernels agree on.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::pencil {

enum class Layout { kNone, kX, kY, kZ, kC };
enum class Order { kGpu, kCpu };

struct Extent {
  int x;
  int y;
  int z;
};

// With i and j split into a lane below the width and the rest, every layout is linear.
struct Map {
  int width;
  Index i_lane;
  Index i_rest;
  Index j_lane;
  Index j_rest;
  Index plane;

  SMMFORGE_INLINE constexpr Index at(unsigned i, unsigned j, unsigned k) const {
    const unsigned w = width;
    return i % w * i_lane + i / w * i_rest + j % w * j_lane + j / w * j_rest + k * plane;
  }
};

// Whether neighbours in memory are neighbours in j, and not in i.
SMMFORGE_INLINE constexpr bool runs_along_j(Layout layout, Order order) {
  return layout == Layout::kX || (layout == Layout::kZ && order == Order::kGpu);
}

SMMFORGE_INLINE constexpr Map map_of(Layout layout, Order order, int width, Extent box) {
  const Index w = width;
  const Index x = box.x;
  const Index y = box.y;
  const Index z = box.z;
  const bool gpu = order == Order::kGpu;
  if (layout == Layout::kX)
    return {width, w, w * w, 1, gpu ? w * x * z : w * x, gpu ? w * x : x * y};
  if (layout == Layout::kY)
    return {width, 1, gpu ? w * y * z : w * y, w, w * w, gpu ? w * y : x * y};
  if (layout == Layout::kZ && gpu) return {width, w * z, w * w * z, 1, w * x * z, w};
  if (layout == Layout::kZ) return {width, 1, w * z, x * z, w * x * z, w};
  return {width, 1, w, x, w * x, x * y};
}

// Up to three fields and their layouts. A move copies the home field to the others, or adds the
// others to it.
struct Route {
  Order order;
  int width;
  Layout home;
  Layout others[2];
};

struct Arguments {
  Route route;
  void* home;
  void* others[2];
  double* sums;  // of a scalar product: one for each tile, and then the result
  double* result;
  double alpha;
  double beta;
  Extent box;
  Extent valid;
  int depth;  // of a halo
};

struct Tile {
  int i;
  int j;
  int k;
  int threads;
  int planes;  // this many consecutive thread blocks differ only in k
};

SMMFORGE_INLINE constexpr Index points_in(Extent box) { return Index{box.x} * box.y * box.z; }

SMMFORGE_INLINE constexpr Index tiles_in(Extent box, Tile tile) {
  return points_in({ceil_div(box.x, tile.i), ceil_div(box.y, tile.j),
                    round_up(ceil_div(box.z, tile.k), tile.planes)});
}

// A scalar product sums in one of these shapes. The grid alone decides which, so the bits do not
// depend on any tunable. A small grid needs many tiles, whose loads are all in flight at once.
inline constexpr Tile kDotTile{32, 32, 8, 256, 1};
inline constexpr Tile kThinDotTile{32, 32, 2, 256, 1};

SMMFORGE_INLINE constexpr bool has_thin_dot_tiles(Extent valid) {
  return tiles_in(valid, kDotTile) < 1024;
}

SMMFORGE_INLINE constexpr Index dot_tiles_in(Extent valid) {
  return has_thin_dot_tiles(valid) ? tiles_in(valid, kThinDotTile) : tiles_in(valid, kDotTile);
}

SMMFORGE_INLINE constexpr int along(Layout layout, Extent extent) {
  return layout == Layout::kX ? extent.x : (layout == Layout::kY ? extent.y : extent.z);
}

SMMFORGE_INLINE constexpr Index halo_length(Layout layout, Extent box, int depth) {
  return points_in(box) / along(layout, box) * depth;
}

}  // namespace smmforge::kernel::pencil
