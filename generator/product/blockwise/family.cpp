#include "generator/product/blockwise/family.hpp"

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/smm/gpu.hpp"

namespace smmforge::blockwise {
namespace {

using kernel::ceil_div;
using kernel::blockwise::kWarps;

constexpr std::array<Field, 3> kFields{{{"m"}, {"n"}, {"type", kTypeNames}}};
constexpr int kGenericUnits = 2;

Type type_of(const Problem& problem) { return static_cast<Type>(problem.values[2]); }

int units_of(const Problem& problem, int side) {
  return problem.values.at(side) == 0 ? kGenericUnits : problem.values.at(side) / 8;
}

// The 16-row instruction, which serves every tile of several units, does not assemble with under 64
// registers a thread.
int most_thread_blocks(const Problem& problem, const DeviceInfo& device) {
  const bool wide = smm::fastest_math(Type::kF64, device) == smm::Math::kMma16 &&
                    units_of(problem, 0) * units_of(problem, 1) > 1;
  return (wide ? 32 : device.most_warps()) / kWarps;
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
            {{"occupancy"}, up_to(16)}};
  }

  std::optional<std::string_view> conflict(const Variant& variant,
                                           const DeviceInfo& device) const override {
    if (variant.config[2] > most_thread_blocks(variant.problem, device)) return "too many warps";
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
    const int depth = std::max(1, 2 * (m + n) / std::max(2, words));
    constexpr int kForAddresses = 20;
    const int registers = 2 * m * n * words + depth * fragments + kForAddresses;
    return {
        static_cast<int>(math), depth,
        std::clamp(512 / kernel::round_up(registers, 8), 2, most_thread_blocks(problem, device))};
  }

  Variant generic(const Problem& problem, const DeviceInfo& device) const override {
    return Family::generic(blockwise::problem(0, 0, type_of(problem)), device);
  }

  Program program(const Variant& variant) const override {
    const auto [math, depth, occupancy] =
        std::array{variant.config[0], variant.config[1], variant.config[2]};
    const std::string function =
        text("multiply_blocks<{}, Math::{}, {}, {}, {}>", name_of(type_of(variant.problem)),
             smm::kMathsInSource.at(math), units_of(variant.problem, 0),
             units_of(variant.problem, 1), depth);
    return make_program("product/blockwise", function, kWarps * kernel::kWarpSize, 0, occupancy);
  }

  // A launch that will most likely do nothing is one wave, so that it is soon over.
  Grid grid(const Variant& /*variant*/, Residency residency, const Arguments& args) const override {
    const auto blocks = static_cast<int>(ceil_div<unsigned>(args.strips.turns(), kWarps));
    if (args.only_if == nullptr) return {blocks, args.tiles};
    return {std::min(blocks, residency.multiprocessors * residency.blocks_each)};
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
