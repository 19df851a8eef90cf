// What a multiprocessor does for a typical stack. Work is in cycles, over those that the shape
// needs at least, so that what a model learns of one shape holds for another.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "generator/smm/gpu.hpp"

namespace smmforge::smm {
namespace {

using kernel::ceil_div;

// Rough rates of a multiprocessor. A model only needs them to keep the terms in proportion.
constexpr double kTensorFlopsACycle = 256;
constexpr double kFmaBytesACycle = 1024;  // flops times the bytes of a real number
constexpr double kL2BytesACycle = 24;
constexpr double kL1BytesACycle = 128;
constexpr double kAddedBytesACycle = 8;
constexpr double kCyclesATrip = 900;

int typical_entries(const Shape& shape, CallSize call_size) {
  constexpr double kMostFlops = 2e10;
  const double entries = call_size == CallSize::kShort ? 1600 : 30000;
  return static_cast<int>(std::clamp(kMostFlops / shape.flops(), 1.0, entries));
}

// Of a warp's step. Only whole pairs of tiles fill the 16-row instruction.
int tiles_paid_for(const Tuning& t) {
  if (t.math != Math::kMma16) return t.tile_m * t.tile_n;
  return t.tile_m / 2 * 2 * t.tile_n + t.tile_m % 2 * kernel::round_up(t.tile_n, 2);
}

}  // namespace

void add_features(const Shape& shape, const Tuning& tuning, CallSize call_size,
                  const DeviceInfo& device, Features& features) {
  const Tuning t = specialisation_of(shape, tuning);
  const auto layout = layout_of(t);
  const double bytes = size_of(shape.type);
  const double flops_a_cycle =
      t.math != Math::kFma ? kTensorFlopsACycle : kFmaBytesACycle / (is_double(shape.type) ? 8 : 4);
  const Arguments stack{.count = typical_entries(shape, call_size), .m = shape.m, .n = shape.n};
  const Grid grid = gpu_grid(t, {device.multiprocessors, t.occupancy}, stack);
  const int parts = grid.y * grid.z;
  const int team_warps = t.warps_m * t.warps_n;
  const int warps = t.warps() * t.occupancy;
  const double waves = 1.0 * grid.x * parts / (device.multiprocessors * t.occupancy);
  const double entries_each = 1.0 * stack.count / (grid.x * t.teams);
  const double entries = 1.0 * stack.count / device.multiprocessors;

  const int body = steps_over(shape.k - t.tail(), t.math);
  const int chunks = ceil_div(body, t.depth);
  const double steps = chunks * t.depth + t.tail() / 4.0;
  const double fragments = t.tile_m + t.tile_n * (t.math == Math::kFma ? 2 : 1);
  const double operand_bytes = bytes * shape.k * (shape.m + shape.n);
  const double least =
      entries * std::max(shape.flops() / flops_a_cycle, operand_bytes / kL2BytesACycle);
  const double warp_steps = entries * parts * team_warps * steps;
  const double arithmetic = warp_steps * tiles_paid_for(t) * 64 * layout.k_lanes *
                            multiply_add_flops(shape.type) / flops_a_cycle;
  const double from_l2 = entries * bytes * shape.k *
                         (1.0 * shape.m * grid.z + 1.0 * shape.n * grid.y) / kL2BytesACycle;
  const double from_l1 =
      warp_steps * fragments * std::max(1.0, 8 * layout.k_lanes * bytes / kL1BytesACycle);
  const double flushes = waves * t.occupancy * (t.merge != 0 ? 1 : t.teams);
  const double flushing = flushes * bytes * layout.team_rows * layout.team_cols / kAddedBytesACycle;
  const double trips = std::ceil(waves) * std::ceil(entries_each / t.batch) * chunks;
  const double in_flight = (t.load == Load::kDirect ? warps * t.batch * fragments * 8
                                                    : 1.0 * t.teams * t.occupancy * (t.stages - 1) *
                                                          (layout.team_rows + layout.team_cols)) *
                           t.depth * layout.k_lanes * bytes;

  features.add("least_cycles", least);
  features.add("intensity", shape.flops() / operand_bytes);
  features.add("arithmetic", arithmetic / least);
  features.add("from_l2", from_l2 / least);
  features.add("from_l1", from_l1 / least);
  features.add("flushing", flushing / least);
  features.add("waiting", trips * kCyclesATrip / least);
  features.add("busiest", std::max({arithmetic, from_l2, from_l1}) / least);
  features.add("all_work", (arithmetic + from_l2 + from_l1 + flushing) / least);
  features.add("idle_depth", 1.0 * chunks * t.depth / body);
  features.add("chunks", chunks);
  features.add("bytes_in_flight", in_flight);
  features.add("warps", warps);
  features.add("uneven_schedulers", 1.0 * kernel::round_up(warps, 4) / warps);
  features.add("team_warps", team_warps);
  features.add("parts", parts);
  features.add("tile", t.tile_m * t.tile_n);
  features.add("waves", waves);
  features.add("uneven_waves", std::ceil(waves) / waves);
  features.add("entries_each", entries_each);
  features.add("uneven_shares", std::ceil(entries_each) / entries_each);
  features.add("spare_registers", registers_with(warps) - data_registers(shape, t));
  features.add("shared_memory", 1.0 * layout.shared_bytes * t.occupancy / device.shared_bytes);
  features.add("column_alignment", std::gcd(shape.m * size_of(shape.type), 128));
  features.add("b_alignment",
               std::gcd((shape.b_transposed ? shape.n : shape.k) * size_of(shape.type), 128));
  features.add("twist", layout.banking.twist_a * layout.banking.twist_b);
  features.add("spread", layout.banking.spread);
}

}  // namespace smmforge::smm
