#include "generator/smm/gpu.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"

namespace smmforge::smm {
namespace {

using kernel::ceil_div;
using kernel::round_up;

constexpr std::array<std::string_view, 3> kMathNames{"fma", "mma8", "mma16"};
constexpr std::array<std::string_view, 3> kLoadNames{"direct", "async", "bulk"};
constexpr std::array<std::string_view, 2> kFlushNames{"atomic", "bulk"};

constexpr int kWidestTile = 6;
constexpr int kGenericSide = 32;

kernel::smm::Plan plan_of(const Shape& s, const Tuning& t) {
  return {size_of(s.type), s.m,     s.n,          s.k,         s.b_transposed,
          s.owned,         t.math,  t.tile_m,     t.tile_n,    t.warps_m,
          t.warps_n,       t.teams, t.depth,      t.batch,     t.load,
          t.stages,        t.flush, t.merge != 0, t.skew != 0, t.prefetch != 0};
}

int units_of(int size) { return ceil_div(size == 0 ? kGenericSide : size, 8); }

std::vector<int> up_to(int last, int first = 1) {
  std::vector<int> values;
  for (int value = first; value <= last; ++value) values.push_back(value);
  return values;
}

// The registers that a thread needs for its sums and the fragments in flight.
int data_registers(const Shape& shape, const Tuning& t) {
  const int fragments = t.tile_m + t.tile_n * (t.math == Math::kFma ? 2 : 1);
  const int steps = t.load == Load::kDirect ? t.depth * t.batch : 1;
  return (2 * t.tile_m * t.tile_n + fragments * steps) * size_of(shape.type) / 4;
}

// Whether warps of this tile size cover the side without a needlessly large tile or an idle warp.
bool tiles_evenly(int size, int tile, int warps) {
  const int units = units_of(size);
  const int teams = ceil_div(units, tile * warps);
  return size == 0 || (tile == ceil_div(units, teams * warps) && (warps - 1) * tile < units);
}

std::optional<std::string> loading_conflict(const Shape& shape, const Tuning& t) {
  const int steps = steps_over(shape.k, t.math);
  if (shape.k > 0 && t.depth != even_piece(steps, t.depth)) return "depth does not cut k evenly";
  if (t.batch > 1 && (t.load != Load::kDirect || t.depth != steps)) {
    return "a batch needs direct loads and a depth that covers k";
  }
  if ((t.load == Load::kDirect) != (t.stages == 1)) return "only staged loads have several stages";
  if (t.skew != 0 && (t.load != Load::kDirect || t.math == Math::kFma)) {
    return "skew is for direct loads to tensor cores";
  }
  return std::nullopt;
}

}  // namespace

Math fastest_math(Type type, const DeviceInfo& device) {
  if (!is_double(type) || !device.has_fast_tensor_fp64()) return Math::kFma;
  return device.arch >= 90 ? Math::kMma16 : Math::kMma8;
}

std::vector<Tunable> gpu_tunables(const Shape& shape, const DeviceInfo& device) {
  const bool hopper = device.arch >= 90;
  const bool ampere = device.arch >= 80;
  const bool sized = shape.m > 0;
  const int last_math = is_double(shape.type) && ampere ? 1 + static_cast<int>(hopper) : 0;
  const int last_load = sized && ampere ? (hopper && shape.b_transposed ? 2 : 1) : 0;
  // Nothing orders a bulk add before a later one, as ordered sums would need.
  const bool bulk_flush = sized && hopper && is_double(shape.type) && !shape.owned;
  return {
      {{"math", kMathNames}, up_to(last_math, 0)},
      {{"tile_m"}, up_to(std::min(units_of(shape.m), kWidestTile))},
      {{"tile_n"}, up_to(std::min(units_of(shape.n), kWidestTile))},
      {{"warps_m"}, up_to(std::min(units_of(shape.m), 4))},
      {{"warps_n"}, up_to(std::min(units_of(shape.n), 4))},
      {{"teams"}, {4, 1, 2, 3, 6, 8, 12, 16, 24, 32}},
      {{"depth"}, up_to(sized ? std::min(shape.k, 8) : 8)},
      {{"batch"}, {1, 2, 4, 8}},
      {{"load", kLoadNames}, up_to(last_load, 0)},
      {{"stages"}, up_to(last_load > 0 ? 4 : 1)},
      {{"flush", kFlushNames}, up_to(bulk_flush ? 1 : 0, 0)},
      {{"merge"}, up_to(1, shape.owned ? 1 : 0)},
      {{"skew"}, up_to(sized && last_math > 0 ? 1 : 0, 0)},
      {{"prefetch"}, up_to(sized && hopper ? 1 : 0, 0)},
      {{"occupancy"}, {1, 2, 3, 4, 6, 8}},
      {{"group"}, {32, 2, 4, 8}},
  };
}

std::optional<std::string> gpu_conflict(const Shape& shape, const Tuning& t,
                                        const DeviceInfo& device) {
  if (!tiles_evenly(shape.m, t.tile_m, t.warps_m) || !tiles_evenly(shape.n, t.tile_n, t.warps_n)) {
    return "the tiles do not cut the block evenly";
  }
  if (t.warps() > 32 || t.warps() * t.occupancy > 64) return "too many warps";
  if (auto reason = loading_conflict(shape, t)) return reason;

  const auto layout = layout_of(plan_of(shape, t));
  const bool whole_block = layout.team_rows == shape.m && layout.team_cols == shape.n;
  if (!whole_block && (t.load == Load::kBulk || t.flush == Flush::kBulk || t.prefetch != 0)) {
    return "bulk copies need a team that covers the whole block";
  }
  if (t.warps() > t.teams && t.teams > 15 && (t.load != Load::kDirect || t.flush == Flush::kBulk)) {
    return "more than 15 teams need a barrier";
  }
  if (layout.shared_bytes * t.occupancy > device.shared_bytes) return "too much shared memory";

  // Each of a multiprocessor's four schedulers has 512 registers a lane.
  constexpr int kForAddresses = 24;
  const int registers = std::min(255, 512 / ceil_div(t.warps() * t.occupancy, 4) / 8 * 8);
  if (data_registers(shape, t) + kForAddresses > registers) return "too many registers";
  if (t.math == Math::kMma16 && registers < 64) return "ptxas refuses mma16 with so few registers";
  return std::nullopt;
}

Program gpu_program(const Shape& shape, const Tuning& t) {
  const auto plan = plan_of(shape, t);
  const auto layout = layout_of(plan);
  constexpr std::array kMaths{"kFma", "kMma8", "kMma16"};
  constexpr std::array kLoads{"kDirect", "kAsync", "kBulk"};
  constexpr std::array kFlushes{"kAtomic", "kBulk"};
  const auto word = [](const auto& words, auto value) { return words.at(static_cast<int>(value)); };
  const std::string function = text(
      "multiply_stack<{}, Plan{{\n"
      "      .element_bytes = {}, .m = {}, .n = {}, .k = {}, .b_transposed = {}, .owned = {},\n"
      "      .math = Math::{}, .tile_m = {}, .tile_n = {}, .warps_m = {}, .warps_n = {},\n"
      "      .teams = {}, .depth = {}, .batch = {}, .load = Load::{}, .stages = {},\n"
      "      .flush = Flush::{}, .merge = {}, .skew = {}, .prefetch = {}}}>",
      name_of(shape.type), plan.element_bytes, plan.m, plan.n, plan.k, plan.b_transposed,
      plan.owned, word(kMaths, t.math), t.tile_m, t.tile_n, t.warps_m, t.warps_n, t.teams, t.depth,
      t.batch, word(kLoads, t.load), t.stages, word(kFlushes, t.flush), plan.merge, plan.skew,
      plan.prefetch);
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
