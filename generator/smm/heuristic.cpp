// The configuration for a shape that nobody has tuned, fitted to sweeps on an H100.
#include <algorithm>
#include <tuple>

#include "generator/smm/gpu.hpp"

namespace smmforge::smm {
namespace {

using kernel::ceil_div;

// Changes a tuning step by step, and keeps only the steps that leave it legal.
class LegalTuning {
 public:
  LegalTuning(const Shape& shape, const DeviceInfo& device, const Tuning& start)
      : shape_(shape), device_(device), tuning_(start) {}

  const Tuning& tuning() const { return tuning_; }

  template <class Change>
  bool attempt(const Change& change) {
    Tuning changed = tuning_;
    change(changed);
    if (objection({shape_.problem(), gpu_tunables().config(changed)}, device_)) return false;
    tuning_ = changed;
    return true;
  }

  // With as many teams as are legal, up to `warps` on a multiprocessor.
  template <class Change>
  bool attempt_with(int warps, const Change& change) {
    return std::ranges::any_of(std::array{16, 12, 8, 6, 4, 3, 2, 1}, [&](int teams) {
      return attempt([&](Tuning& t) {
        change(t);
        t.teams = teams;
        if (t.warps() * t.occupancy > warps && teams > 1) t.teams = 0;
      });
    });
  }

 private:
  const Shape& shape_;
  const DeviceInfo& device_;
  Tuning tuning_;
};

// A warp's tile and the warps of a team, along one side.
std::pair<int, int> cut_side(int size, int widest, bool share) {
  const int units = ceil_div(size, 8);
  const int warps = units <= 8 ? ceil_div(units, widest) : (share ? 2 : 1);
  return {ceil_div(even_piece(units, widest * warps), warps), warps};
}

Tuning plain_tuning(const Shape& shape, const DeviceInfo& device) {
  Tuning t;
  t.math = fastest_math(shape.type, device);
  t.merge = shape.must_merge() ? 1 : 0;
  t.depth = shape.k == 0 ? 2 : even_piece(steps_over(shape.k, t.math), 2);
  if (shape.m == 0) {
    t.tile_m = t.tile_n = shape.type == Type::kC128 ? 3 : 4;
    return t;
  }
  const bool large = std::min(shape.m, shape.n) > 32;
  std::tie(t.tile_m, t.warps_m) = cut_side(shape.m, 4, large);
  std::tie(t.tile_n, t.warps_n) = cut_side(shape.n, 4, large);
  // Five units in a line are too few for two warps.
  if (ceil_div(shape.m, 8) * ceil_div(shape.n, 8) == 5) {
    t = {.math = t.math,
         .tile_m = ceil_div(shape.m, 8),
         .tile_n = ceil_div(shape.n, 8),
         .depth = t.depth,
         .merge = t.merge};
  }
  return t;
}

void stage(Tuning& t, const Shape& shape, int most_steps) {
  t.load = Load::kAsync;
  t.stages = 2;
  t.depth = even_piece(steps_over(shape.k, t.math), most_steps);
}

// A twist over two fragments pays. One over four pays only if the other operand needs one too.
void untangle_banks(LegalTuning& legal, const Shape& shape) {
  legal.attempt([&](Tuning& t) {
    t.skew = 1;
    const auto banking = banking_of(specialisation_of(shape, t));
    t.skew = banking.twist_a == 2 || banking.twist_b == 2 ? 1 : 0;
  });
}

// Shares one warp's tile out along its longer side, or along both if it is the largest.
void split_tile(Tuning& t) {
  const int tile = t.tile_m * t.tile_n;
  const int warps = tile == 9 ? 3 : 2;
  const bool by_rows = t.tile_m > t.tile_n;
  t.warps_m = by_rows || tile == 16 ? warps : 1;
  t.warps_n = by_rows ? 1 : warps;
  t.tile_m = ceil_div(t.tile_m, t.warps_m);
  t.tile_n = ceil_div(t.tile_n, t.warps_n);
}

// A warp has one or two entries, so more warps share each, and few flushes matter most.
void fit_short(LegalTuning& legal, const Shape& shape) {
  const Tuning start = legal.tuning();
  const int tile = start.tile_m * start.tile_n;
  if (start.warps_m * start.warps_n == 1 && tile >= 6) {
    legal.attempt_with(tile == 16 ? 16 : 12, split_tile);
  }
  if (tile >= 9) {
    const int depth = !shape.b_transposed ? 2 : (start.warps_m > 1 ? 4 : 6);
    const bool two_warps = start.warps_m * start.warps_n == 2;
    if (shape.k > 8 && !two_warps) legal.attempt([&](Tuning& t) { stage(t, shape, depth); });
  } else {
    legal.attempt_with(tile >= 6 ? 12 : 8,
                       [&](Tuning& t) { t.depth = even_piece(steps_over(shape.k, t.math), 6); });
    untangle_banks(legal, shape);
  }
  const bool batched = tile == 1 && legal.attempt_with(8, [](Tuning& t) {
    t.batch = 4;
    t.occupancy = 4;
  });
  const bool in_bulk =
      (tile == 2 || tile == 3) && legal.attempt([](Tuning& t) { t.flush = Flush::kBulk; });
  if (!batched && !in_bulk) legal.attempt([](Tuning& t) { t.merge = 1; });
}

// Where the registers allow it, one warp takes a side of 5 or 6 units alone. Four warps that stage
// their operands are better only if both sides have 6.
bool widen_tile(LegalTuning& legal, const Shape& shape) {
  const int down = ceil_div(shape.m, 8);
  const int across = ceil_div(shape.n, 8);
  const bool by_rows = (down == 5 || down == 6) && (across <= 3 || (down == 5 && across > 5));
  const bool by_cols = (across == 5 || across == 6) && (down <= 3 || (across == 5 && down > 5));
  if (shape.type != Type::kF64 || std::min(down, across) < 2 || !(by_rows || by_cols)) return false;
  return legal.attempt_with(8, [&](Tuning& t) {
    (by_rows ? t.tile_m : t.tile_n) = by_rows ? down : across;
    (by_rows ? t.warps_m : t.warps_n) = 1;
    t.depth = even_piece(steps_over(shape.k, t.math), 5);
  });
}

// Large teams stage their operands. A side of 32 is split, so that its twist is over two fragments.
void fit_long(LegalTuning& legal, const Shape& shape) {
  if (legal.tuning().math == Math::kMma16 && widen_tile(legal, shape)) {
    legal.attempt([](Tuning& t) { t.flush = Flush::kBulk; });
    legal.attempt([](Tuning& t) { t.skew = 1; });
    return;
  }
  const Tuning start = legal.tuning();
  const int steps = steps_over(shape.k, start.math);
  const bool tensor = start.math != Math::kFma;
  const bool square = shape.m == 32 && shape.n == 32;
  if (tensor && (start.warps_m * start.warps_n >= 4 || (square && steps <= 3))) {
    legal.attempt_with(12, [&](Tuning& t) { stage(t, shape, shape.b_transposed ? 4 : 2); });
    legal.attempt([&](Tuning& t) { t.merge |= square ? 1 : 0; });
  } else if (tensor && start.warps_m * start.warps_n == 1 && start.tile_m * start.tile_n >= 8) {
    legal.attempt_with(16, [&](Tuning& t) {
      const bool by_rows = shape.m == 32 && (shape.n != 32 || shape.k % 16 == 0);
      if (by_rows) t.tile_m = t.warps_m = 2;
      if (shape.n == 32 && !by_rows) t.tile_n = t.warps_n = 2;
    });
  }
  const int tile = legal.tuning().tile_m * legal.tuning().tile_n;
  if (legal.tuning().load == Load::kDirect) {
    const bool halved_from_small = start.tile_m * start.tile_n == 8 && tile == 4;
    if (tile <= 9 && !square && !halved_from_small) {
      legal.attempt_with(tile <= 6 ? 16 : 12, [&](Tuning& t) { t.depth = even_piece(steps, 6); });
    }
    if (tile <= 4 && std::max(shape.m, shape.n) <= 24 && steps <= 2) {
      legal.attempt([](Tuning& t) { t.batch = 4; });
    }
    if (tile == 1) legal.attempt_with(32, [](Tuning& t) { t.occupancy = 4; });
    untangle_banks(legal, shape);
  }
  // Columns of whole sectors make plain atomic adds as good.
  if (tile > 1 && (shape.m % 16 != 0 || shape.m > 32)) {
    legal.attempt([](Tuning& t) { t.flush = Flush::kBulk; });
  }
}

}  // namespace

Tuning gpu_heuristic(const Shape& shape, CallSize call_size, const DeviceInfo& device) {
  LegalTuning legal(shape, device, plain_tuning(shape, device));
  if (!legal.attempt_with(16, [](Tuning& /*t*/) {})) {
    legal.attempt_with(16, [&](Tuning& t) {
      t.warps_m = t.warps_n = 1;
      t.tile_m = even_piece(ceil_div(shape.m, 8), 4);
      t.tile_n = even_piece(ceil_div(shape.n, 8), 4);
    });
  }
  if (shape.m == 0) {
    legal.attempt_with(16, [](Tuning& t) { t.occupancy = 4; });
  } else if (call_size == CallSize::kShort) {
    fit_short(legal, shape);
  } else {
    fit_long(legal, shape);
  }
  // Whole runs make the teams' shares uneven, and longer shares less so. Large blocks would then
  // no longer meet in L2.
  if (shape.sum == Sum::kRuns && shape.m > 0) {
    const double bytes = 1.0 * (shape.m + shape.n) * shape.k * size_of(shape.type);
    legal.attempt([&](Tuning& t) { t.group = bytes < 1000 ? 128 : (bytes < 3000 ? 64 : 32); });
  }
  return legal.tuning();
}

}  // namespace smmforge::smm
