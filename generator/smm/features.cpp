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
constexpr double kLeastL1 = 24 << 10;  // what shared memory leaves of it

int typical_entries(const Shape& shape, CallSize call_size) {
  constexpr double kMostFlops = 2e10;
  const double longest = shape.sum == Sum::kRuns ? 800000 : 30000;
  const double entries = call_size == CallSize::kShort ? 1600 : longest;
  return static_cast<int>(std::clamp(kMostFlops / shape.flops(), 1.0, entries));
}

// Of a warp's step. Only whole pairs of tiles fill the 16-row instruction.
int tiles_paid_for(const Tuning& t) {
  if (t.math != Math::kMma16) return t.tile_m * t.tile_n;
  return t.tile_m / 2 * 2 * t.tile_n + t.tile_m % 2 * kernel::round_up(t.tile_n, 2);
}

// The cycles that L1 takes over a step's fragments of A and B.
double l1_cycles(const Shape& shape, const Tuning& t, const kernel::smm::Layout& layout) {
  const int bytes = size_of(shape.type);
  const double passes = std::max(1.0, 8 * layout.k_lanes * bytes / kL1BytesACycle);
  if (t.math == Math::kFma) {
    const bool strided = t.load == Load::kDirect && !shape.b_transposed;
    return t.tile_m + t.tile_n * (strided ? 8 : 2);
  }
  if (t.load != Load::kDirect) return (t.tile_m + t.tile_n) * passes;
  const auto& banking = layout.banking;
  const auto cycles = [&](int rows, int down, int across, int twist) {
    return std::max(1,
                    kernel::smm::bank_cycles(bytes, rows, down, banking.spread * across) / twist);
  };
  return passes * (t.tile_m * cycles(shape.m, 1, shape.m, banking.twist_a) +
                   t.tile_n * (shape.b_transposed ? cycles(shape.n, 1, shape.n, banking.twist_b)
                                                  : cycles(shape.n, shape.k, 1, 1)));
}

// The bytes of the sectors that pieces of `piece` elements touch, over their own.
double overfetch(int piece, int whole, int bytes) {
  constexpr int kSector = 32;
  if (piece >= whole) return 1;
  return 1 + (kSector - std::gcd(std::gcd(piece, whole) * bytes, kSector)) / (1.0 * piece * bytes);
}

// Whether a warp must test at run time where the block ends.
bool is_ragged(int size, int tile, int warps = 1) {
  return size > tile && size % (tile * warps) != 0;
}

class Analysis {
 public:
  Analysis(const Shape& shape, const Tuning& tuning, CallSize call_size, const DeviceInfo& device)
      : shape_(shape),
        device_(device),
        t_(specialisation_of(shape, tuning)),
        count_(typical_entries(shape, call_size)),
        grid_(gpu_grid(t_, {device.multiprocessors, t_.occupancy},
                       {.count = count_, .m = shape.m, .n = shape.n})) {}

  void add_work(Features& features) const {
    const double flops_a_cycle = t_.math != Math::kFma
                                     ? kTensorFlopsACycle
                                     : kFmaBytesACycle / (is_double(shape_.type) ? 8 : 4);
    const double entries = 1.0 * count_ / device_.multiprocessors;
    const double operand_bytes = 1.0 * bytes_ * shape_.k * (shape_.m + shape_.n);
    const double least =
        entries * std::max(shape_.flops() / flops_a_cycle, operand_bytes / kL2BytesACycle);
    const double warp_entries = entries * parts_ * team_warps_;
    const double warp_steps = warp_entries * (chunks_ * t_.depth + t_.tail() / 4.0);
    const double real_products = is_complex(shape_.type) ? 4 : 1;
    const double multiplies = tiles_paid_for(t_) * (t_.math == Math::kFma ? 2 : 0.5);

    const double arithmetic =
        warp_steps * tiles_paid_for(t_) * 128 * layout_.k_lanes * real_products / flops_a_cycle;
    const double issuing = (warp_steps * (fragments_ + multiplies * real_products) +
                            warp_entries * (30 + chunks_ * (staged_ ? 4 * copies() + 40 : 10))) /
                           4;
    const double from_l1 = warp_steps * l1_cycles(shape_, t_, layout_) +
                           warp_entries * chunks_ * copies() * bytes_ / 2;
    const double a_cycles = entries * bytes_ * shape_.k * shape_.m * grid_.z / kL2BytesACycle;
    const double b_cycles = entries * bytes_ * shape_.k * shape_.n * grid_.y / kL2BytesACycle;
    const double sectors =
        a_cycles * overfetch(layout_.team_rows, shape_.m, bytes_) +
        b_cycles * (shape_.b_transposed ? overfetch(layout_.team_cols, shape_.n, bytes_)
                                        : overfetch(chunk_, shape_.k, bytes_));
    const double flushing = waves_ * t_.occupancy * (t_.merge != 0 ? 1 : t_.teams) * bytes_ *
                            layout_.team_rows * layout_.team_cols / kAddedBytesACycle;
    const double waiting =
        std::ceil(waves_) * std::ceil(entries_each_ / t_.batch) * chunks_ * kCyclesATrip;
    const double uneven = 1.0 * kernel::round_up(warps_, 4) / warps_ * std::ceil(waves_) / waves_;
    const double busy =
        std::hypot(uneven * std::hypot(arithmetic, issuing), from_l1, 0.7 * sectors);

    features.add("least_cycles", least);
    features.add("intensity", shape_.flops() / operand_bytes);
    features.add("c_share", 1.0 * bytes_ * shape_.m * shape_.n / operand_bytes);
    features.add("arithmetic", arithmetic / least);
    features.add("issuing", issuing / least);
    features.add("from_l1", from_l1 / least);
    features.add("from_l2", (a_cycles + b_cycles) / least);
    features.add("sectors", sectors / least);
    features.add("flushing", flushing / least);
    features.add("waiting", waiting / least);
    features.add("paced", std::max(arithmetic, issuing) * uneven / least);
    features.add("busy", busy / least);
    features.add("all_work", (arithmetic + a_cycles + b_cycles + from_l1 + flushing) / least);
    features.add("estimate",
                 (std::hypot(busy, waiting / std::max(1, t_.stages - 1)) + flushing) / least);
  }

  void add_division(Features& features) const {
    features.add("warps", warps_);
    features.add("uneven_schedulers", 1.0 * kernel::round_up(warps_, 4) / warps_);
    features.add("all_teams", t_.teams * t_.occupancy);
    features.add("team_warps", team_warps_);
    features.add("parts", parts_);
    features.add("parts_m", grid_.y);
    features.add("parts_n", grid_.z);
    features.add("tile", t_.tile_m * t_.tile_n);
    features.add("padding",
                 64.0 * t_.tile_m * t_.tile_n * team_warps_ * parts_ / shape_.m / shape_.n);
    features.add("ragged", (is_ragged(shape_.m, 8 * t_.tile_m) ? 1 : 0) +
                               (is_ragged(shape_.n, 8 * t_.tile_n) ? 1 : 0));
    features.add("ragged_parts", (is_ragged(shape_.m, layout_.team_rows) ? 1 : 0) +
                                     (is_ragged(shape_.n, layout_.team_cols) ? 1 : 0));
    features.add("chunks", chunks_);
    features.add("idle_depth", 1.0 * chunks_ * t_.depth / body_);
    features.add("ragged_depth", is_ragged(shape_.k, chunk_) ? 1 : 0);
    features.add("unrolled", unrolled_ ? 1 : 0);
    features.add("waves", waves_);
    features.add("wave_fill", waves_ / std::ceil(waves_));
    features.add("entries_each", entries_each_);
    features.add("uneven_shares", std::ceil(entries_each_) / entries_each_);
  }

  // A warp's work on one chunk of k, between two waits.
  void add_loop(Features& features) const {
    const int tile = t_.tile_m * t_.tile_n;
    const double products = tile * t_.depth;
    features.add("products", products);
    features.add("products_in_flight", products * warps_);
    features.add("loads_a_product", 1.0 * fragments_ / tile);
    features.add("copies_a_product", copies() / products);
    features.add("adds_a_load", t_.flush == Flush::kBulk ? 0 : 1.0 * tile / (body_ * fragments_));
    features.add("code", products * (unrolled_ ? chunks_ : 1) + 6 * copies());
    features.add("repeated_loads",
                 staged_ ? 1
                         : 1.0 * (t_.warps_n * layout_.team_rows + t_.warps_m * layout_.team_cols) /
                               (layout_.team_rows + layout_.team_cols));
  }

  void add_resources(Features& features) const {
    const double team_bytes = 1.0 * t_.teams * t_.occupancy * bytes_ *
                              (layout_.team_rows + layout_.team_cols);  // for each value of k
    const double shared = 1.0 * layout_.shared_bytes * t_.occupancy;
    const double l1 = device_.shared_bytes + kLeastL1 - shared;
    const double in_flight = chunk_ * (staged_ ? team_bytes * (t_.stages - 1)
                                               : warps_ * t_.batch * fragments_ * 8 * bytes_);
    const int registers = registers_with(warps_);
    features.add("bytes_in_flight", in_flight);
    features.add("l1_in_flight", in_flight / l1);
    features.add("l1_chunks", team_bytes * chunk_ / l1);
    features.add("copies", copies());
    features.add("registers", registers);
    features.add("spare_registers", registers - data_registers(shape_, t_));
    features.add("register_pressure", wanted_registers() / registers);
    features.add("spilt",
                 std::log1p(std::exp(std::min(30.0, (wanted_registers() - registers) / 8))));
    features.add("sums_share", 1.0 * sum_registers() / registers);
    features.add("shared_memory", shared / device_.shared_bytes);
    features.add("l1_pressure", team_bytes * shape_.k / l1);
    features.add("column_alignment", std::gcd(shape_.m * bytes_, 128));
    features.add("b_alignment",
                 std::gcd((shape_.b_transposed ? shape_.n : shape_.k) * bytes_, 128));
  }

  // What the compiler would keep in registers beside the sums. It loads as far ahead as it can, and
  // holds on to the outcome of each test.
  void add_compiling(Features& features) const {
    constexpr double kMostRegisters = 255;
    constexpr int kMostLacking = 200;
    const int room = registers_with(warps_) - sum_registers();
    const int loaded = fragments_ * t_.depth * t_.batch * bytes_ / 4;
    const int room_unrolled = std::max(room - loaded * (unrolled_ ? chunks_ : 1), -kMostLacking);
    features.add("room_by_chunk", (room - loaded) / kMostRegisters);
    features.add("room_unrolled", room_unrolled / kMostRegisters);
    features.add("room_copying", (room - 3 * copies()) / kMostRegisters);

    const int tested_a = is_ragged(shape_.m, 8 * t_.tile_m, t_.warps_m) ? t_.tile_m : 0;
    const int tested_b = is_ragged(shape_.n, 8 * t_.tile_n, t_.warps_n) ? t_.tile_n : 0;
    features.add("tested_a", tested_a);
    features.add("tested_b", tested_b);
    features.add("tested_loads", (tested_a + tested_b) * t_.depth);

    const auto copies_if = [&](bool of_a, bool of_b) {
      return (of_a ? a_copies_ : 0) + (of_b ? b_copies_ : 0);
    };
    const int b_period = shape_.b_transposed ? layout_.team_cols : chunk_;
    features.add("irregular_copies", copies_if(layout_.team_threads % layout_.team_rows != 0,
                                               layout_.team_threads % b_period != 0));
    features.add("tested_copies", copies_if(is_ragged(shape_.m, layout_.team_rows),
                                            is_ragged(shape_.n, layout_.team_cols)));
  }

 private:
  int copies() const { return a_copies_ + b_copies_; }
  int sum_registers() const { return t_.tile_m * t_.tile_n * bytes_ / 2; }

  // With fewer, the compiler may spill. It loads ahead in an unrolled loop, and the estimate for
  // staged copies is on the high side. Stored models were fitted to these factors, so they stay.
  double wanted_registers() const {
    const int sums = sum_registers();
    const double for_a_copy = 0.85 + (team_warps_ > 1 ? 1.65 : 0) + (chunks_ > 1 ? 1.7 : 0);
    if (staged_) return 14 + 1.13 * sums + for_a_copy * copies();
    return 6 + 1.17 * sums + 1.09 * (data_registers(shape_, t_) - sums) +
           (unrolled_ && chunks_ > 1 ? 36 : 0);
  }

  const Shape& shape_;
  const DeviceInfo& device_;
  const Tuning t_;
  const int count_;
  const Grid grid_;
  const kernel::smm::Layout layout_ = layout_of(t_);
  const int bytes_ = size_of(shape_.type);
  const bool staged_ = t_.load != Load::kDirect;
  const bool unrolled_ = !staged_ && shape_.k <= 8 * layout_.k_lanes;
  const int parts_ = grid_.y * grid_.z;
  const int team_warps_ = t_.warps_m * t_.warps_n;
  const int warps_ = t_.warps() * t_.occupancy;
  const int fragments_ = t_.tile_m + t_.tile_n * (t_.math == Math::kFma ? 2 : 1);
  const int body_ = steps_over(shape_.k - t_.tail(), t_.math);
  const int chunk_ = t_.depth * layout_.k_lanes;
  const int chunks_ = ceil_div(body_, t_.depth);
  // That a thread issues to stage a chunk.
  const int a_copies_ = staged_ ? ceil_div(layout_.team_rows * chunk_, layout_.team_threads) : 0;
  const int b_copies_ = staged_ ? ceil_div(layout_.team_cols * chunk_, layout_.team_threads) : 0;
  const double waves_ = 1.0 * grid_.x * parts_ / (device_.multiprocessors * t_.occupancy);
  const double entries_each_ = 1.0 * count_ / (grid_.x * t_.teams);
};

}  // namespace

void add_features(const Shape& shape, const Tuning& tuning, CallSize call_size,
                  const DeviceInfo& device, Features& features) {
  const Analysis analysis(shape, tuning, call_size, device);
  analysis.add_work(features);
  analysis.add_division(features);
  analysis.add_loop(features);
  analysis.add_resources(features);
  analysis.add_compiling(features);
}

}  // namespace smmforge::smm
