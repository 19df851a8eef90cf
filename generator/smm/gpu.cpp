#include "generator/smm/gpu.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"

namespace smmforge::smm {

using kernel::ceil_div;
using kernel::round_up;

Tuning specialisation_of(const Shape& shape, Tuning tuning) {
  tuning.element_bytes = size_of(shape.type);
  tuning.m = shape.m;
  tuning.n = shape.n;
  tuning.k = shape.k;
  tuning.b_transposed = shape.b_transposed;
  tuning.sum = shape.sum;
  return tuning;
}

Math fastest_math(Type type, const DeviceInfo& device) {
  if (!is_double(type) || !device.has_fast_tensor_fp64()) return Math::kFma;
  return device.arch >= 90 ? Math::kMma16 : Math::kMma8;
}

Program gpu_program(const Shape& shape, const Tuning& t) {
  const auto layout = layout_of(specialisation_of(shape, t));
  const std::string function = text(
      "multiply_stack<{}, Specialisation{{\n"
      "      .element_bytes = {}, .m = {}, .n = {}, .k = {}, .b_transposed = {}, .sum = {}{}}}>",
      name_of(shape.type), size_of(shape.type), shape.m, shape.n, shape.k, shape.b_transposed,
      Tunables::in_source({"sum", kSumNames}, static_cast<int>(shape.sum)),
      gpu_tunables().initialisers(t));
  return make_program("smm", function, layout.threads, layout.shared_bytes, t.occupancy);
}

Grid gpu_grid(const Tuning& t, Residency residency, const Arguments& args) {
  const int y = ceil_div(args.m, 8 * t.tile_m * t.warps_m);
  const int z = ceil_div(args.n, 8 * t.tile_n * t.warps_n);
  // Whole waves of thread blocks, as few as keep a team's share within `group`. A team's last batch
  // costs as much as a full one, so a single wave has only the thread blocks that its batches need.
  // They leave no multiprocessor idle, and a stack too short for one wave spreads evenly over them.
  const int blocks_each = std::min(residency.blocks_each, t.occupancy);
  const int across = std::max(1, residency.multiprocessors / (y * z));
  const int wave = std::max(1, residency.multiprocessors * blocks_each / (y * z));
  const int waves = round_up(ceil_div(args.count, t.teams * t.group), wave);
  const int batches = ceil_div(args.count, t.teams * t.batch);
  const int batches_each = waves == wave && t.batch > 1 ? ceil_div(batches, wave) : 1;
  const int spread = batches_each > 1 ? std::max(ceil_div(batches, batches_each), across)
                                      : round_up(batches, across);
  return {std::min({waves, spread, args.count}), y, z};
}

}  // namespace smmforge::smm
