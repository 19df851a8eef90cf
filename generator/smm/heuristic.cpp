// The plain rule for the stack kernel. It serves where there is no cost model, and a model starts
// from it.
#include <algorithm>
#include <tuple>

#include "generator/smm/gpu.hpp"

namespace smmforge::smm {
namespace {

using kernel::ceil_div;

constexpr int kWarps = 16;  // on a multiprocessor: four for each scheduler
constexpr int kUsualTile = 4;
constexpr int kBytesInAShare = 192 << 10;

// A warp's tile and the warps of a team, along one side.
std::pair<int, int> cut_side(int size, bool share) {
  const int units = ceil_div(size, 8);
  const int warps = units <= 8 ? ceil_div(units, kUsualTile) : (share ? 2 : 1);
  return {ceil_div(even_piece(units, kUsualTile * warps), warps), warps};
}

}  // namespace

Tuning gpu_heuristic(const Shape& shape, CallSize call_size, const DeviceInfo& device) {
  Tuning tuning{.math = fastest_math(shape.type, device), .merge = shape.must_merge() ? 1 : 0};
  // Makes the change if some number of teams leaves it legal, and takes as many as do.
  const auto attempt = [&](const auto& change) {
    Tuning t = tuning;
    change(t);
    return std::ranges::any_of(std::array{16, 12, 8, 6, 4, 3, 2, 1}, [&](int teams) {
      t.teams = teams;
      if (t.warps() * t.occupancy > kWarps && teams > 1) return false;
      if (objection({shape.problem(), gpu_tunables().config(t)}, device)) return false;
      tuning = t;
      return true;
    });
  };
  if (shape.m == 0) {
    tuning.depth = 2;
    tuning.tile_m = tuning.tile_n = shape.type == Type::kC128 ? 3 : 4;
    attempt([](Tuning& /*t*/) {});
    attempt([](Tuning& t) { t.occupancy = 4; });
    return tuning;
  }
  const int steps = steps_over(shape.k, tuning.math);
  const bool large = std::min(shape.m, shape.n) > 8 * kUsualTile;
  tuning.depth = even_piece(steps, 2);
  const auto attempt_tiles_up_to = [&](int tile) {
    return attempt([&](Tuning& t) {
      t.tile_m = even_piece(ceil_div(shape.m, 8), tile);
      t.tile_n = even_piece(ceil_div(shape.n, 8), tile);
    });
  };
  // A block may be too long for one usual tile, and too thin for two warps.
  if (!attempt_tiles_up_to(kUsualTile)) attempt_tiles_up_to(kUsualTile + 1);
  attempt([&](Tuning& t) {
    std::tie(t.tile_m, t.warps_m) = cut_side(shape.m, large);
    std::tie(t.tile_n, t.warps_n) = cut_side(shape.n, large);
  });
  // Large teams share their operands through shared memory. Small tiles keep more loads in flight.
  if (large) {
    attempt([](Tuning& t) { std::tie(t.load, t.stages) = std::pair(Load::kAsync, 2); });
  } else if (tuning.tile_m * tuning.tile_n <= 9) {
    attempt([&](Tuning& t) { t.depth = even_piece(steps, 6); });
  }
  // In a short stack, neighbouring teams add to the same blocks.
  if (call_size == CallSize::kShort) {
    attempt([](Tuning& t) { t.merge = 1; });
  } else if (tuning.tile_m * tuning.tile_n > 1) {
    attempt([](Tuning& t) { t.flush = Flush::kBulk; });
  }
  // Whole runs make the teams' shares uneven, and longer shares less so. Large blocks would then
  // no longer meet in L2.
  if (shape.sum == Sum::kRuns) {
    const int64_t bytes = int64_t{shape.k} * (shape.m + shape.n) * size_of(shape.type);
    for (tuning.group = 128; tuning.group > 32 && tuning.group * bytes > kBytesInAShare;)
      tuning.group /= 2;
  }
  return tuning;
}

}  // namespace smmforge::smm
