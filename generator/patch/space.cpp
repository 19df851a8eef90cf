// Which configurations of the patch kernel a GPU is offered, and the one for an untuned problem.
#include <algorithm>
#include <cmath>

#include "generator/patch/family.hpp"
#include "generator/smm/gpu.hpp"

namespace smmforge::patch {
namespace {

constexpr int kMostWarpsAlong = 6;
constexpr int kMostPiecesAlong = 4;

// The driver keeps 1 KiB for each thread block, and counts one of them out of shared_bytes.
int ring_for(int occupancy, const DeviceInfo& device) {
  return ((device.shared_bytes >> 10) + 1) / occupancy - 1 - (kernel::patch::kRingOffset >> 10);
}

int spare_registers(const Shape& s, const Tuning& t) {
  const int sums = 2 * s.units_m * s.units_n * t.pieces_m * t.pieces_n;
  const int fragments = (s.units_m + s.units_n * (t.math == Math::kFma ? 2 : 1)) *
                        (t.math == Math::kFma ? 4 : size_of(s.type) / 4);
  return smm::registers_with((t.workers() + 1) * t.occupancy) - sums * size_of(s.type) / 4 -
         fragments;
}

int largest_step(const Shape& s, const Tuning& t) {
  return t.rows() * s.piece_bytes(s.units_m) + t.cols() * s.piece_bytes(s.units_n);
}

// Roughly the cycles of a multiprocessor for one product of two pieces.
double cycles_each(const Shape& s, const Tuning& t) {
  constexpr std::array kShares{0.15, 0.5, 0.8};
  const double share = kShares.at(static_cast<int>(s.fill));
  const double any_a = 1 - std::pow(1 - share, t.rows());
  const double any_b = 1 - std::pow(1 - share, t.cols());
  const double quads = s.quads > 0 ? s.quads : 4;
  const double loads = quads * 32 * size_of(s.type) / 20 / share *
                       (s.units_m * any_b / t.cols() + s.units_n * any_a / t.rows());
  // The busiest of the four schedulers sets the pace, and a lone warp cannot keep one busy.
  const int warps = t.workers() * t.occupancy;
  const double unevenness = 1.0 * kernel::round_up(warps, 4) / warps * (1 + 2.0 / warps);
  const double arithmetic =
      quads * 2 * s.units_m * s.units_n * (is_complex(s.type) ? 4 : 1) * unevenness;
  const double steps = 100 * any_a * any_b / (share * share * t.rows() * t.cols());
  return std::hypot(loads, arithmetic) + steps;
}

}  // namespace

std::vector<Tunable> gpu_tunables(const Shape& shape, const DeviceInfo& device) {
  return {{{"math", smm::kMathNames}, smm::offered_maths(shape.type, device)},
          {{"warps_m"}, up_to(kMostWarpsAlong)},
          {{"warps_n"}, up_to(kMostWarpsAlong)},
          {{"pieces_m"}, up_to(kMostPiecesAlong)},
          {{"pieces_n"}, up_to(kMostPiecesAlong)},
          {{"occupancy"}, {1, 2}},
          {{"ring"}, {ring_for(1, device), ring_for(2, device)}},
          {{"bulk"}, up_to(device.arch >= 90 ? 1 : 0, 0)},
          {{"atomic"}, {0, 1}}};
}

const char* gpu_conflict(const Shape& shape, const Tuning& t, const DeviceInfo& device) {
  constexpr int kForAddresses = 24;
  const int warps = (t.workers() + 1) * t.occupancy;
  if (warps > 32 || t.workers() * t.occupancy < 4) return "too many warps, or too few";
  if (t.ring != ring_for(t.occupancy, device)) return "the ring does not go with the occupancy";
  if (largest_step(shape, t) > t.ring << 10) return "a step does not fit in the ring";
  if (spare_registers(shape, t) < kForAddresses) return "too many registers";
  if (std::max(t.rows() * shape.units_m, t.cols() * shape.units_n) >
      4 * std::min(t.rows() * shape.units_m, t.cols() * shape.units_n)) {
    return "the patch is too narrow";
  }
  // Where faster ways exist, the slower ones stay as a check on them, with one piece a warp.
  const bool slow = (t.bulk == 0 && device.arch >= 90) ||
                    (t.math == Math::kFma && smm::fastest_math(shape.type, device) != Math::kFma);
  if (slow &&
      (t.pieces_m * t.pieces_n * t.occupancy > 1 || t.warps_m != t.warps_n || t.atomic != 0)) {
    return "beside faster ways, fma and the lanes' copies are offered in their plainest form only";
  }
  return nullptr;
}

Tuning gpu_heuristic(const Shape& shape, const DeviceInfo& device) {
  Tuning t{.math = smm::fastest_math(shape.type, device),
           .ring = ring_for(1, device),
           .bulk = device.arch >= 90 ? 1 : 0,
           .atomic = 1};
  Tuning best = t;
  double least = HUGE_VAL;
  for (int i = 0; i < kMostWarpsAlong * kMostWarpsAlong * kMostPiecesAlong * kMostPiecesAlong;
       ++i) {
    t.warps_m = i % kMostWarpsAlong + 1;
    t.warps_n = i / kMostWarpsAlong % kMostWarpsAlong + 1;
    t.pieces_m = i / (kMostWarpsAlong * kMostWarpsAlong) % kMostPiecesAlong + 1;
    t.pieces_n = i / (kMostWarpsAlong * kMostWarpsAlong * kMostPiecesAlong) + 1;
    if (gpu_conflict(shape, t, device) != nullptr) continue;
    const double cycles = cycles_each(shape, t);
    if (cycles >= least) continue;
    least = cycles;
    best = t;
  }
  return best;
}

}  // namespace smmforge::patch
