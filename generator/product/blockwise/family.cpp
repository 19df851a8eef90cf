#include "generator/product/blockwise/family.hpp"

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/smm/gpu.hpp"

namespace smmforge::blockwise {
namespace {

using kernel::ceil_div;

constexpr std::array<Field, 3> kFields{{{"m"}, {"n"}, {"type", kTypeNames}}};
constexpr int kGenericUnits = 2;

Type type_of(const Problem& problem) { return static_cast<Type>(problem.values[2]); }

int units_of(const Problem& problem, int side) {
  return problem.values.at(side) == 0 ? kGenericUnits : problem.values.at(side) / 8;
}

struct Tuning {
  explicit Tuning(const Config& config)
      : math(config[0]),
        depth(config[1]),
        occupancy(config[2]),
        warps(config[3]),
        turns(config[4]) {}

  int math;
  int depth;      // This many steps over k are loaded together.
  int occupancy;  // This counts the thread blocks on a multiprocessor.
  int warps;      // This counts those of a thread block.
  int turns;      // A warp takes up to this many blocks of C.
};

// The 16-row instruction, which serves every tile of several units, does not assemble with under 64
// registers a thread.
int most_warps(const Problem& problem, const DeviceInfo& device) {
  const bool wide = smm::fastest_math(Type::kF64, device) == smm::Math::kMma16 &&
                    units_of(problem, 0) * units_of(problem, 1) > 1;
  return wide ? 32 : device.most_warps();
}

class BlockwiseFamily final : public FamilyOf<Arguments> {
 public:
  std::string_view name() const override { return "blockwise"; }
  std::span<const Field> fields() const override { return kFields; }

  // Only one kind of arithmetic is offered, that of the patch kernel, so that all give the same
  // bits.
  std::vector<Tunable> tunables(const Problem& /*problem*/,
                                const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    return {{{"math", smm::kMathNames}, {static_cast<int>(smm::fastest_math(Type::kF64, device))}},
            {{"depth"}, up_to(8)},
            {{"occupancy"}, up_to(16)},
            {{"warps"}, {4, 8, 16}},
            {{"turns"}, {1, 2, 4, 8}}};
  }

  std::optional<std::string_view> conflict(const Variant& variant,
                                           const DeviceInfo& device) const override {
    const Tuning t(variant.config);
    if (t.warps * t.occupancy > most_warps(variant.problem, device)) return "too many warps";
    return std::nullopt;
  }

  Config heuristic(const Problem& problem, CallSize /*call_size*/,
                   const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    const smm::Math math = smm::fastest_math(Type::kF64, device);
    const Type type = type_of(problem);
    const int words = math == smm::Math::kFma ? size_of(type) / 4 : (is_complex(type) ? 4 : 2);
    const int m = units_of(problem, 0);
    const int n = units_of(problem, 1);
    const int fragments = (m + n * (math == smm::Math::kFma ? 2 : 1)) * words;
    // Small square tiles on tensor cores gain more from further warps than from a greater depth.
    const bool is_shallow = math != smm::Math::kFma && words == 2 && m == n && m <= 2;
    const int depth = is_shallow ? 2 : std::max(1, 2 * std::max(3, m + n) / std::max(2, words));
    constexpr int kForAddresses = 20;
    const int registers = 2 * m * n * words + depth * fragments + kForAddresses;
    const int resident =
        std::clamp(2048 / kernel::round_up(registers, 8), 8, most_warps(problem, device));
    // The smallest tile does so little with what it loads that L2 would bind, unless many warps
    // share a row of A.
    const bool shares = m * n == 1 && resident >= 32;
    const int warps = shares ? 8 : 4;
    return {static_cast<int>(math), depth, resident / warps, warps,
            shares ? 8 : (is_shallow ? 2 : 1)};
  }

  Variant generic(const Problem& problem, const DeviceInfo& device) const override {
    return Family::generic(blockwise::problem(0, 0, type_of(problem)), device);
  }

  Program program(const Variant& variant) const override {
    const Tuning t(variant.config);
    const std::string function =
        text("multiply_blocks<{}, Math::{}, {}, {}, {}, {}>", name_of(type_of(variant.problem)),
             smm::kMathsInSource.at(t.math), units_of(variant.problem, 0),
             units_of(variant.problem, 1), t.depth, t.warps);
    return make_program("product/blockwise", function, t.warps * kernel::kWarpSize,
                        t.warps * static_cast<int>(sizeof(kernel::blockwise::Steps)), t.occupancy);
  }

  Grid grid(const Variant& variant, Residency residency, const Arguments& args) const override {
    // With fewer waves than this, the last one would leave too much of the GPU idle.
    constexpr int kLeastWaves = 16;
    const Tuning t(variant.config);
    const int wave = residency.multiprocessors * residency.blocks_each;
    const auto blocks = static_cast<int>(ceil_div<unsigned>(args.strips.turns(), t.warps));
    // A launch that will most likely do nothing is one wave, so that it is soon over.
    if (args.only_if != nullptr) return {std::min(blocks, wave)};
    return {ceil_div(blocks, std::clamp(blocks / wave / kLeastWaves, 1, t.turns)), args.tiles};
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/, const Arguments& /*args*/,
                  ThreadPool& /*pool*/) const override {
    fail(Code::kInternal, "{} is for GPUs only", describe(variant.problem));
  }
};

}  // namespace

int tile_side(int largest, Type type) {
  return largest == 0 ? 0 : 8 * smm::even_piece(ceil_div(largest, 8), is_complex(type) ? 2 : 3);
}

const FamilyOf<Arguments>& family() {
  static const auto& instance = *new BlockwiseFamily;
  return instance;
}

}  // namespace smmforge::blockwise
