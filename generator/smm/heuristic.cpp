// The configuration for a shape that nobody has tuned.
#include "generator/smm/gpu.hpp"

namespace smmforge::smm {

Tuning gpu_heuristic(const Shape& shape, Volume /*volume*/, const DeviceInfo& device) {
  using kernel::ceil_div;
  Tuning t;
  t.math = fastest_math(shape.type, device);
  t.merge = shape.owned ? 1 : 0;
  const int widest = shape.type == Type::kC128 ? 3 : 4;
  if (shape.m == 0) {
    t.tile_m = t.tile_n = widest;
    t.depth = 2;
    t.teams = 2;
    t.occupancy = shape.owned ? 2 : 4;
    t.group = 8;
    return t;
  }
  t.tile_m = even_piece(ceil_div(shape.m, 8), widest);
  t.tile_n = even_piece(ceil_div(shape.n, 8), widest);
  t.depth = even_piece(steps_over(shape.k, t.math), 2);
  t.teams = 4;
  t.occupancy = 4;
  while (t.occupancy > 1 && gpu_conflict(shape, t, device)) --t.occupancy;
  return t;
}

}  // namespace smmforge::smm
