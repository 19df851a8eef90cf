// The configuration for a shape that nobody has tuned, fitted to sweeps on an H100.
#include "generator/smm/gpu.hpp"

namespace smmforge::smm {
namespace {

using kernel::ceil_div;

Tuning generic_tuning(const Shape& shape, Tuning t) {
  t.tile_m = t.tile_n = shape.type == Type::kC128 ? 3 : 4;
  t.depth = 2;
  t.teams = 2;
  t.occupancy = shape.owned ? 2 : 4;
  t.group = 8;
  return t;
}

}  // namespace

Tuning gpu_heuristic(const Shape& shape, Volume volume, const DeviceInfo& device) {
  Tuning t;
  t.math = fastest_math(shape.type, device);
  t.merge = shape.owned ? 1 : 0;
  if (shape.m == 0) return generic_tuning(shape, t);
  const int widest = shape.type == Type::kC128 ? 3 : 4;
  const int um = ceil_div(shape.m, 8);
  const int un = ceil_div(shape.n, 8);
  const int steps = steps_over(shape.k, t.math);
  t.tile_m = even_piece(um, widest);
  t.tile_n = even_piece(un, widest);
  t.depth = even_piece(steps, t.tile_m * t.tile_n <= 9 ? 6 : 3);
  t.skew = t.math != Math::kFma;
  t.teams = t.tile_m * t.tile_n <= 4 ? 16 : 12;
  if (t.tile_m * t.tile_n <= 2 && t.depth == steps && steps <= 3) t.batch = 4;
  const auto adopt = [&](auto change) {
    Tuning changed = t;
    change(changed);
    if (!objection({shape.problem(), changed.config()}, device)) t = changed;
  };
  if (gpu_conflict(shape, t, device)) t.batch = 1;
  if (gpu_conflict(shape, t, device)) t.teams = 8;
  if (gpu_conflict(shape, t, device)) t.depth = even_piece(steps, 2);
  if (um > widest && un > widest) {
    adopt([&](Tuning& c) {
      c.warps_m = c.warps_n = 2;
      c.tile_m = ceil_div(even_piece(um, 2 * widest), 2);
      c.tile_n = ceil_div(even_piece(un, 2 * widest), 2);
      c.teams = 3;
      c.skew = 0;
      c.load = Load::kAsync;
      c.stages = 2;
      c.depth = even_piece(steps, 4);
    });
  }
  if (volume == Volume::kShort && um * un > 4) {
    adopt([](Tuning& c) { c.merge = 1; });
  } else if (um * un > 1) {
    adopt([](Tuning& c) { c.flush = Flush::kBulk; });
  }
  return t;
}

}  // namespace smmforge::smm
