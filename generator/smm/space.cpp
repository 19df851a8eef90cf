// Which configurations of the stack kernel a GPU is offered. Besides those that cannot run, it
// leaves out kinds that never won in sweeps of a wider space on an H100.
#include <algorithm>

#include "generator/smm/gpu.hpp"

namespace smmforge::smm {
namespace {

using kernel::ceil_div;

constexpr std::array<std::string_view, 2> kLoadNames{"direct", "async"};
constexpr std::array<std::string_view, 2> kFlushNames{"atomic", "bulk"};

constexpr int kWidestTile = 6;
constexpr int kMostWarps = 32;
constexpr int kGenericSide = 32;

int units_of(int size) { return ceil_div(size == 0 ? kGenericSide : size, 8); }

std::vector<int> up_to_units(int size, int most) { return up_to(std::min(units_of(size), most)); }
std::vector<int> off_or(bool on) { return up_to(on ? 1 : 0, 0); }

bool can_stage(const Shape& shape, const DeviceInfo& device) {
  return shape.m > 0 && device.arch >= 80;
}

// Nothing orders a bulk add before a later one, as ordered sums would need.
bool can_flush_in_bulk(const Shape& shape, const DeviceInfo& device) {
  return shape.m > 0 && device.arch >= 90 && is_double(shape.type) && !shape.must_merge();
}

bool can_pack(const Shape& shape, const DeviceInfo& device) {
  return shape.k > 4 && (shape.k % 4 == 1 || shape.k % 4 == 2) &&
         fastest_math(shape.type, device) != Math::kFma;
}

int tail_of(const Shape& shape, const Tuning& t) { return specialisation_of(shape, t).tail(); }

// A team covers a side of up to 64, and an even part of a longer one, with no idle warp. Ordered
// sums may split any side, since their tile must fit in shared memory.
bool tiles_well(int size, int tile, int warps, bool ordered) {
  if (size == 0) return tile * warps >= 2 && tile * warps <= 4 && warps <= 2;
  const int units = units_of(size);
  const int parts = ceil_div(units, tile * warps);
  const bool wide_enough = parts == 1 || ((units > 8 || ordered) && tile >= 3);
  return wide_enough && tile == ceil_div(units, parts * warps) && (warps - 1) * tile < units;
}

const char* tiling_conflict(const Shape& shape, const Tuning& t) {
  if (!tiles_well(shape.m, t.tile_m, t.warps_m, shape.must_merge()) ||
      !tiles_well(shape.n, t.tile_n, t.warps_n, shape.must_merge())) {
    return "the tiles do not cut the block evenly";
  }
  const int most = std::clamp(units_of(shape.m) * units_of(shape.n) / 3, 1, 9);
  return t.warps_m * t.warps_n > most ? "too many warps in a team" : nullptr;
}

const char* loading_conflict(const Shape& shape, const Tuning& t) {
  if (t.pack != 0 && (t.load != Load::kDirect || t.math == Math::kFma))
    return "packing is for direct loads to tensor cores";
  const int steps = steps_over(shape.k - tail_of(shape, t), t.math);
  if (shape.k > 0 && (t.depth != even_piece(steps, t.depth) || t.depth < std::min(steps, 2))) {
    return "depth does not cut k evenly";
  }
  if (t.batch > 1 && (t.load != Load::kDirect || t.depth != steps || t.tile_m * t.tile_n > 4)) {
    return "a batch needs a small tile, direct loads and a depth that covers k";
  }
  if ((t.load == Load::kDirect) != (t.stages == 1)) return "only staged loads have several stages";
  return nullptr;
}

const char* skew_conflict(const Shape& shape, const Tuning& t) {
  if (t.skew == 0) return nullptr;
  if (t.load != Load::kDirect || t.math == Math::kFma)
    return "skew is for direct loads to tensor cores";
  const auto [spread, twist_a, twist_b] = banking_of(specialisation_of(shape, t));
  return spread * twist_a * twist_b == 1 ? "skew changes nothing here" : nullptr;
}

const char* warps_conflict(const Tuning& t, const DeviceInfo& device) {
  const int warps = t.warps() * t.occupancy;
  if (warps > kMostWarps) return "too many warps";
  if (t.occupancy == 2 && t.teams > 1) return "an occupancy of 2 is for one team";
  if (warps < 8 && device.shared_bytes > 100 << 10) return "too few warps";
  return t.warps() > t.teams && t.teams > 15 ? "more than 15 teams need a barrier" : nullptr;
}

const char* memory_conflict(const Shape& shape, Tuning t, const DeviceInfo& device) {
  constexpr int kForAddresses = 24;
  if (data_registers(shape, t) + kForAddresses > registers_with(t.warps() * t.occupancy))
    return "too many registers";
  t.skew = 0;  // which changes no size, and is slow to lay out
  const auto layout = layout_of(specialisation_of(shape, t));
  if (layout.shared_bytes * t.occupancy > device.shared_bytes) return "too much shared memory";
  if (t.flush == Flush::kBulk &&
      (layout.team_rows != shape.m || layout.team_cols != shape.n || t.merge != 0)) {
    return "a bulk flush needs a team that covers the whole block, and no merge";
  }
  return nullptr;
}

}  // namespace

int data_registers(const Shape& shape, const Tuning& t) {
  const int fragments = t.tile_m + t.tile_n * (t.math == Math::kFma ? 2 : 1);
  const int tails = ceil_div(t.batch * tail_of(shape, t), 4);
  const int steps = t.load == Load::kDirect ? t.depth * t.batch + tails : 1;
  return (2 * t.tile_m * t.tile_n + fragments * steps) * size_of(shape.type) / 4;
}

std::vector<int> offered_maths(Type type, const DeviceInfo& device) {
  std::vector<int> maths{static_cast<int>(Math::kFma)};
  if (is_double(type) && device.arch >= 80) {
    maths.push_back(static_cast<int>(std::max(Math::kMma8, fastest_math(type, device))));
  }
  return maths;
}

const Tunables& gpu_tunables() {
  using T = Tunables;
  using S = const Shape&;
  using D = const DeviceInfo&;
  using List = std::vector<int>;
  static constexpr auto kRows = std::to_array({
      T::row<&Tuning::math>({"math", kMathNames},
                            [](S s, D d) { return offered_maths(s.type, d); }),
      T::row<&Tuning::tile_m>({"tile_m"}, [](S s, D) { return up_to_units(s.m, kWidestTile); }),
      T::row<&Tuning::tile_n>({"tile_n"}, [](S s, D) { return up_to_units(s.n, kWidestTile); }),
      T::row<&Tuning::warps_m>({"warps_m"}, [](S s, D) { return up_to_units(s.m, 4); }),
      T::row<&Tuning::warps_n>({"warps_n"}, [](S s, D) { return up_to_units(s.n, 4); }),
      T::row<&Tuning::teams>({"teams"}, [](S, D) { return List{4, 1, 2, 3, 6, 8, 12, 16}; }),
      T::row<&Tuning::pack>({"pack"}, [](S s, D d) { return off_or(can_pack(s, d)); }),
      T::row<&Tuning::depth>({"depth"},
                             [](S s, D) { return up_to(s.m > 0 ? std::min(s.k, 6) : 4); }),
      T::row<&Tuning::batch>({"batch"},
                             [](S, D) {
                               return List{1, 2, 4, 8};
                             }),
      T::row<&Tuning::load>({"load", kLoadNames}, [](S s, D d) { return off_or(can_stage(s, d)); }),
      T::row<&Tuning::stages>({"stages"}, [](S s, D d) { return up_to(can_stage(s, d) ? 3 : 1); }),
      T::row<&Tuning::flush>({"flush", kFlushNames},
                             [](S s, D d) { return off_or(can_flush_in_bulk(s, d)); }),
      T::row<&Tuning::merge>(
          {"merge"},
          [](S s, D) { return s.must_merge() ? List{1} : off_or(s.sum == Sum::kAtomic); }),
      T::row<&Tuning::skew>(
          {"skew"},
          [](S s, D d) { return off_or(s.m > 0 && offered_maths(s.type, d).size() > 1); }),
      T::row<&Tuning::occupancy>({"occupancy"},
                                 [](S, D) {
                                   return List{1, 2, 4};
                                 }),
      T::row<&Tuning::group>(
          {"group"},
          [](S s, D) { return s.sum == Sum::kRuns ? List{32, 16, 64, 128, 256} : List{32, 4}; },
          Binding::kAtLaunch),
  });
  static constexpr Tunables kTable(kRows);
  return kTable;
}

bool gpu_may_be_legal(const Shape& shape, const Config& config, size_t assigned) {
  const Tunables& table = gpu_tunables();
  if (!table.is_among("warps_n", assigned)) return true;
  const Tuning t = table.tuning(config);
  if (table.is_among("teams", assigned) && t.warps() > kMostWarps) return false;
  if (table.is_among("stages", assigned) && loading_conflict(shape, t) != nullptr) return false;
  return tiling_conflict(shape, t) == nullptr;
}

std::optional<std::string_view> gpu_conflict(const Shape& shape, const Config& config,
                                             const DeviceInfo& device) {
  const Tuning t = gpu_tunables().tuning(config);
  // Where tensor cores are fast, FMA stays as a check on them, in its plainest form.
  if (t.math == Math::kFma && fastest_math(shape.type, device) != Math::kFma &&
      (t.load != Load::kDirect || t.flush != Flush::kAtomic || t.occupancy != 4 || t.teams != 4 ||
       t.group != 32)) {
    return "beside fast tensor cores, fma is offered with direct loads and 4 blocks of 4 teams "
           "only";
  }
  // A model's search meets mostly illegal ones, so the quickest tests come first.
  const char* reason = warps_conflict(t, device);
  if (reason == nullptr) reason = loading_conflict(shape, t);
  if (reason == nullptr) reason = tiling_conflict(shape, t);
  if (reason == nullptr) reason = memory_conflict(shape, t, device);
  if (reason == nullptr) reason = skew_conflict(shape, t);
  return reason == nullptr ? std::nullopt : std::optional(reason);
}

}  // namespace smmforge::smm
