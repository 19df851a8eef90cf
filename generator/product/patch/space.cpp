// Which configurations of the patch kernel a GPU is offered, and the one for an untuned problem.
#include <algorithm>
#include <cmath>

#include "generator/product/patch/family.hpp"
#include "generator/smm/gpu.hpp"

namespace smmforge::patch {
namespace {

constexpr int kMostWarpsAlong = 6;
constexpr int kMostPiecesAlong = 4;
constexpr int kMostOccupancy = 4;

// Returns the shares that are typical of the shape's class of fills.
Neighbours shares_of(const Shape& shape) {
  constexpr auto kShares =
      std::to_array<Neighbours>({{0.15, 0.15}, {0.5, 0.5}, {0.8, 0.8}, {0.15, 1}, {1, 0.15}});
  return kShares.at(static_cast<int>(shape.fill));
}

// The driver keeps 1 KiB for each thread block, and counts one of them out of shared_bytes.
int ring_for(int occupancy, const DeviceInfo& device) {
  return ((device.shared_bytes >> 10) + 1) / occupancy - 1 - (kernel::patch::kRingOffset >> 10);
}

int spare_registers(const Shape& s, const Tuning& t) {
  const int sums = 2 * s.units_m * s.units_n * t.pieces_m * t.pieces_n;
  const int words = t.math == Math::kFma ? size_of(s.type) / 4 : (is_complex(s.type) ? 4 : 2);
  const int fragments =
      (s.units_m + s.units_n * (t.math == Math::kFma ? 2 : 1)) * (t.math == Math::kFma ? 4 : words);
  const int masks = s.masked ? 24 : 0;
  return smm::registers_with((t.workers() + 1) * t.occupancy) - sums * words - fragments - masks;
}

int largest_step(const Shape& s, const Tuning& t) {
  return t.rows() * s.piece_bytes(s.units_m) + t.cols() * s.piece_bytes(s.units_n);
}

// The pieces of a bundle that has any.
double in_bundle(int members, double share) {
  return members * share / (1 - std::pow(1 - share, members));
}

}  // namespace

double StepWork::cycles() const {
  const auto cube = [](double x) { return x * x * x; };
  return std::cbrt(cube(arithmetic) + cube(loads) + cube(bookkeeping));
}

StepWork step_work(const Shape& s, const Tuning& t, double a_pieces, double b_pieces,
                   double quads) {
  // The busiest of the four schedulers sets the pace. Where few pieces are present, chance decides
  // which that is.
  const int warps = t.workers() * t.occupancy;
  const double busy = a_pieces * b_pieces / (t.rows() * t.cols());
  const double unevenness =
      1 + (1.0 * kernel::round_up(warps, 4) / warps - 1) * std::min(1.0, 1.3 * busy) + 1.3 / warps;
  const double arithmetic = a_pieces * b_pieces * quads * s.units_m * s.units_n *
                                multiply_add_flops(s.type) * unevenness +
                            1.5 * a_pieces * b_pieces + 10 * t.workers();
  const double loads =
      0.65 * quads * size_of(s.type) * (a_pieces * s.units_m + b_pieces * s.units_n);
  const double bookkeeping = (300.0 + 32 * t.pieces_m * t.pieces_n) / t.occupancy;
  return {arithmetic, loads, bookkeeping};
}

StepWork work_each(const Shape& s, const Tuning& t, Neighbours shares) {
  const double a = in_bundle(t.rows(), shares.a);
  const double b = in_bundle(t.cols(), shares.b);
  const StepWork step = step_work(s, t, a, b, s.quads > 0 ? s.quads : 4);
  return {step.arithmetic / (a * b), step.loads / (a * b), step.bookkeeping / (a * b)};
}

Math usual_math(const DeviceInfo& gpu) { return smm::fastest_math(Type::kF64, gpu); }

const Tunables& gpu_tunables() {
  using S = const Shape&;
  using D = const DeviceInfo&;
  static constexpr auto kRows = std::to_array({
      Tunables::row<&Tuning::math>({"math", smm::kMathNames},
                                   [](S s, D d) {
                                     return smm::offered_maths(
                                         d.has_fast_tensor_fp64() ? Type::kF64 : s.type, d);
                                   }),
      Tunables::row<&Tuning::warps_m>({"warps_m"}, [](S, D) { return up_to(kMostWarpsAlong); }),
      Tunables::row<&Tuning::warps_n>({"warps_n"}, [](S, D) { return up_to(kMostWarpsAlong); }),
      Tunables::row<&Tuning::pieces_m>({"pieces_m"}, [](S, D) { return up_to(kMostPiecesAlong); }),
      Tunables::row<&Tuning::pieces_n>({"pieces_n"}, [](S, D) { return up_to(kMostPiecesAlong); }),
      Tunables::row<&Tuning::occupancy>({"occupancy"}, [](S, D) { return up_to(kMostOccupancy); }),
      Tunables::row<&Tuning::ring>({"ring"},
                                   [](S, D d) {
                                     std::vector<int> rings = up_to(kMostOccupancy);
                                     for (int& ring : rings) ring = ring_for(ring, d);
                                     return rings;
                                   }),
      Tunables::row<&Tuning::bulk>({"bulk"}, [](S, D d) { return up_to(d.arch >= 90 ? 1 : 0, 0); }),
      Tunables::row<&Tuning::atomic>({"atomic"}, [](S, D) { return up_to(1, 0); }),
  });
  static constexpr Tunables kTable(kRows);
  return kTable;
}

const char* gpu_conflict(const Shape& shape, const Tuning& t, const DeviceInfo& device) {
  constexpr int kForAddresses = 24;
  const int warps = (t.workers() + 1) * t.occupancy;
  if (warps > 32 || t.workers() * t.occupancy < 4) return "too many warps, or too few";
  if (t.ring != ring_for(t.occupancy, device)) return "the ring does not go with the occupancy";
  if (largest_step(shape, t) > t.ring_bytes()) return "a step does not fit in the ring";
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

// For one product of two pieces, in cycles over those of its arithmetic.
void add_features(const Shape& shape, const Tuning& t, Features& features) {
  const Neighbours shares = shares_of(shape);
  const double a = in_bundle(t.rows(), shares.a);
  const double b = in_bundle(t.cols(), shares.b);
  const int quads = shape.quads > 0 ? shape.quads : 4;
  const double arithmetic = multiply_add_flops(shape.type) * quads * shape.units_m * shape.units_n;
  const int workers = t.workers() * t.occupancy;
  const double bytes = a * shape.piece_bytes(shape.units_m) + b * shape.piece_bytes(shape.units_n);
  features.add("arithmetic", arithmetic);
  features.add("estimate", work_each(shape, t, shares).cycles() / arithmetic);
  features.add("bytes", bytes / (a * b * arithmetic));
  features.add("steps", 1 / (a * b * arithmetic * t.occupancy));
  features.add("busy_share", a * b / (t.rows() * t.cols()));
  features.add("steps_in_ring", t.ring_bytes() / bytes);
  features.add("workers", workers);
  features.add("uneven_schedulers", 1.0 * kernel::round_up(workers, 4) / workers);
  features.add("pieces", t.pieces_m * t.pieces_n);
  features.add("patch_area", t.rows() * shape.units_m * t.cols() * shape.units_n);
  features.add("spare_registers", spare_registers(shape, t));
}

Tuning gpu_heuristic(const Shape& shape, const DeviceInfo& device) {
  Tuning t{.math = usual_math(device),
           .bulk = device.arch >= 90 ? 1 : 0,
           .atomic = shape.units_m * shape.units_n < 16 ? 1 : 0};
  std::pair<double, Tuning> best{HUGE_VAL, t};
  const auto judge = [&] {
    t.ring = ring_for(t.occupancy, device);
    if (gpu_conflict(shape, t, device) != nullptr) return;
    // A ring that holds few steps leaves the workers waiting.
    const double cycles = work_each(shape, t, shares_of(shape)).cycles() *
                          (1 + 0.38 * largest_step(shape, t) / t.ring_bytes());
    if (cycles < best.first) best = {cycles, t};
  };
  for (t.occupancy = 1; t.occupancy <= kMostOccupancy; ++t.occupancy)
    for (t.warps_n = 1; t.warps_n <= kMostWarpsAlong; ++t.warps_n)
      for (t.warps_m = 1; t.warps_m <= kMostWarpsAlong; ++t.warps_m)
        for (t.pieces_n = 1; t.pieces_n <= kMostPiecesAlong; ++t.pieces_n)
          for (t.pieces_m = 1; t.pieces_m <= kMostPiecesAlong; ++t.pieces_m) judge();
  return best.second;
}

}  // namespace smmforge::patch
