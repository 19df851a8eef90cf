#include "generator/norms/family.hpp"

#include <algorithm>
#include <bit>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/cpu/thread_pool.hpp"

namespace smmforge::norms {
namespace {

constexpr std::array<Field, 1> kFields{{{"type", kTypeNames}}};

Type type_of(const Problem& problem) { return static_cast<Type>(problem.values[0]); }

template <class R>
float sum_of_squares(const R* values, int64_t count) {
  std::array<double, 4> sums{};
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    for (int j = 0; j < 4; ++j) sums[j] += double{values[i + j]} * values[i + j];
  }
  for (; i < count; ++i) sums[0] += double{values[i]} * values[i];
  return static_cast<float>(sums[0] + sums[1] + sums[2] + sums[3]);
}

template <class R>
void norms_on_cpu(const Arguments& args, int64_t parts, ThreadPool& pool) {
  constexpr double kBlocksPerThread = 500;
  pool.run_over(args.count, args.count / kBlocksPerThread, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const R* block = static_cast<const R*>(args.data) + parts * args.offsets[i];
      args.norms[i] = sum_of_squares(block, parts * args.lengths[i]);
    }
  });
}

class NormsFamily final : public FamilyOf<Arguments> {
 public:
  std::string_view name() const override { return "norms"; }
  std::span<const Field> fields() const override { return kFields; }

  std::vector<Tunable> tunables(const Problem& /*problem*/,
                                const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    return {{{"warps"}, {4, 2, 8}}, {{"unroll"}, {8, 4, 16}}, {{"waves"}, {4, 1, 2, 8}}};
  }

  Config heuristic(const Problem& problem, CallSize /*call_size*/,
                   const DeviceInfo& device) const override {
    return device.is_cpu() ? Config{} : Config{4, type_of(problem) == Type::kF32 ? 16 : 8, 4};
  }

  Program program(const Variant& variant) const override {
    const int warps = variant.config[0];
    const std::string function = text("block_norms<{}, {}, {}>", name_of(type_of(variant.problem)),
                                      warps, variant.config[1]);
    return make_program("norms", function, warps * kernel::kWarpSize, 0);
  }

  // A warp gets a power of two of blocks, which its lanes share out with none left idle.
  Grid grid(const Variant& variant, Residency residency, const Arguments& args) const override {
    const int count = args.count;
    const int warps = variant.config[0];
    const int wanted =
        residency.multiprocessors * residency.blocks_each * warps * variant.config[2];
    const auto each = static_cast<int>(std::bit_floor<unsigned>(std::clamp(count / wanted, 1, 32)));
    return {kernel::ceil_div(count, each * warps)};
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/, const Arguments& args,
                  ThreadPool& pool) const override {
    const Type type = type_of(variant.problem);
    const auto run = is_double(type) ? norms_on_cpu<double> : norms_on_cpu<float>;
    run(args, is_complex(type) ? 2 : 1, pool);
  }
};

}  // namespace

const FamilyOf<Arguments>& family() {
  static const auto& instance = *new NormsFamily;
  return instance;
}

}  // namespace smmforge::norms
