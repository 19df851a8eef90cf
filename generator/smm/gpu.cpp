#include "generator/smm/gpu.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"

namespace smmforge::smm {

using kernel::ceil_div;
using kernel::round_up;

kernel::smm::Specialisation specialisation_of(const Shape& s, const Tuning& t) {
  return {size_of(s.type), s.m,      s.n,       s.k,          s.b_transposed, s.owned, t.math,
          t.tile_m,        t.tile_n, t.warps_m, t.warps_n,    t.teams,        t.depth, t.batch,
          t.load,          t.stages, t.flush,   t.merge != 0, t.skew != 0};
}

Math fastest_math(Type type, const DeviceInfo& device) {
  if (!is_double(type) || !device.has_fast_tensor_fp64()) return Math::kFma;
  return device.arch >= 90 ? Math::kMma16 : Math::kMma8;
}

Program gpu_program(const Shape& shape, const Tuning& t) {
  const auto spec = specialisation_of(shape, t);
  const auto layout = layout_of(spec);
  constexpr std::array kLoads{"kDirect", "kAsync"};
  constexpr std::array kFlushes{"kAtomic", "kBulk"};
  const auto word = [](const auto& words, auto value) { return words.at(static_cast<int>(value)); };
  const std::string function = text(
      "multiply_stack<{}, Specialisation{{\n"
      "      .element_bytes = {}, .m = {}, .n = {}, .k = {}, .b_transposed = {}, .owned = {},\n"
      "      .math = Math::{}, .tile_m = {}, .tile_n = {}, .warps_m = {}, .warps_n = {},\n"
      "      .teams = {}, .depth = {}, .batch = {}, .load = Load::{}, .stages = {},\n"
      "      .flush = Flush::{}, .merge = {}, .skew = {}}}>",
      name_of(shape.type), spec.element_bytes, spec.m, spec.n, spec.k, spec.b_transposed,
      spec.owned, word(kMathsInSource, t.math), t.tile_m, t.tile_n, t.warps_m, t.warps_n, t.teams,
      t.depth, t.batch, word(kLoads, t.load), t.stages, word(kFlushes, t.flush), spec.merge,
      spec.skew);
  return make_program("smm", function, layout.threads, layout.shared_bytes, t.occupancy);
}

Grid gpu_grid(const Tuning& t, Residency residency, const Arguments& args) {
  const int y = ceil_div(args.m, 8 * t.tile_m * t.warps_m);
  const int z = ceil_div(args.n, 8 * t.tile_n * t.warps_n);
  // Whole waves of thread blocks, as few as keep a team's share within `group`. A stack too short
  // for one wave still spreads evenly over the multiprocessors.
  const int blocks_each = std::min(residency.blocks_each, t.occupancy);
  const int across = std::max(1, residency.multiprocessors / (y * z));
  const int wave = std::max(1, residency.multiprocessors * blocks_each / (y * z));
  const int waves = round_up(ceil_div(args.count, t.teams * t.group), wave);
  const int spread = round_up(ceil_div(args.count, t.teams * t.batch), across);
  return {std::min({waves, spread, args.count}), y, z};
}

}  // namespace smmforge::smm
