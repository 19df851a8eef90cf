#include "generator/batch/family.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/smm/gpu.hpp"

namespace smmforge::batch {
namespace {

using kernel::ceil_div;
using kernel::batch::Tiling;
using kernel::smm::Math;

constexpr std::array<Field, 4> kBatchFields{{{"m"}, {"n"}, {"k"}, {"type", kTypeNames}}};
constexpr int kMostShared = 48 << 10;

const TunableTable<Type, Tiling>& tilings() {
  using T = TunableTable<Type, Tiling>;
  using D = const DeviceInfo&;
  static constexpr auto kRows = std::to_array({
      T::row<&Tiling::math>({"math", smm::kMathNames},
                            [](const Type& type, D d) { return smm::offered_maths(type, d); }),
      T::row<&Tiling::tile_m>({"tile_m"}, [](const Type&, D) { return up_to(4); }),
      T::row<&Tiling::tile_n>({"tile_n"}, [](const Type&, D) { return up_to(4); }),
      T::row<&Tiling::depth>({"depth"}, [](const Type&, D) { return up_to(8); }),
      T::row<&Tiling::warps>({"warps"},
                             [](const Type&, D) {
                               return std::vector{4, 2, 8};
                             }),
  });
  static constexpr T kTable(kRows);
  return kTable;
}

int shared_bytes(const Tiling& t, Type type) { return t.warps * t.tile_elements() * size_of(type); }

Type type_of(const Problem& problem) { return static_cast<Type>(problem.values[3]); }

// The size of the fewest equal parts that have at most `most` each.
int even_share(int total, int most) { return ceil_div(total, ceil_div(total, most)); }

class BatchFamily final : public FamilyOf<Arguments> {
 public:
  std::string_view name() const override { return "batch"; }
  std::span<const Field> fields() const override { return kBatchFields; }

  std::vector<Tunable> tunables(const Problem& problem, const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    return tilings().offered(type_of(problem), device);
  }

  std::optional<std::string_view> conflict(const Variant& variant,
                                           const DeviceInfo& device) const override {
    if (device.is_cpu()) return std::nullopt;
    if (shared_bytes(tilings().tuning(variant.config), type_of(variant.problem)) <= kMostShared)
      return std::nullopt;
    return "the tiles do not fit in shared memory";
  }

  // The largest tile and depth that leave registers for enough warps to hide the loads' latency.
  Config heuristic(const Problem& problem, CallSize /*call_size*/,
                   const DeviceInfo& device) const override {
    if (device.is_cpu()) return {};
    const Type type = type_of(problem);
    const Math math = smm::fastest_math(type, device);
    const auto size = [&](int i) { return problem.values[i] > 0 ? problem.values[i] : 16; };
    const int most = type == Type::kC128 ? 2 : 4;
    const int tile_m = even_share(ceil_div(size(0), 8), most);
    const int tile_n = even_share(ceil_div(size(1), 8), most);
    const int step_bytes = (tile_m + tile_n * (math == Math::kFma ? 2 : 1)) * size_of(type);
    const int depth =
        even_share(ceil_div(size(2), math == Math::kFma ? 1 : 4), std::min(192 / step_bytes, 8));
    return tilings().config({math, tile_m, tile_n, depth, 4});
  }

  Variant generic(const Problem& problem, const DeviceInfo& device) const override {
    return Family::generic(batch::problem(0, 0, 0, type_of(problem)), device);
  }

  Program program(const Variant& variant) const override {
    const Type type = type_of(variant.problem);
    const Tiling t = tilings().tuning(variant.config);
    const std::string function = text("multiply_batch<{}, Tiling{{{}}}>", name_of(type),
                                      tilings().initialisers(t).substr(1));
    return make_program("batch", function, t.warps * kernel::kWarpSize, shared_bytes(t, type));
  }

  Grid grid(const Variant& variant, Residency /*residency*/, const Arguments& args) const override {
    const Tiling t = tilings().tuning(variant.config);
    const int64_t tiles = int64_t{ceil_div(args.m, 8 * t.tile_m)} * ceil_div(args.n, 8 * t.tile_n);
    return {static_cast<int>(ceil_div<int64_t>(tiles * args.count, t.warps))};
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& device, const Arguments& args,
                  ThreadPool& pool) const override {
    batch::run_on_cpu(type_of(variant.problem), device, args, pool);
  }
};

}  // namespace

const FamilyOf<Arguments>& family() {
  static const auto& instance = *new BatchFamily;
  return instance;
}

TypedProblem<Arguments> problem(int m, int n, int k, Type type) {
  const auto rounded = [](int size, int unit) {
    return std::min(kernel::round_up(size, unit), 128);
  };
  return family().problem_with(
      {rounded(m, 8), rounded(n, 8), rounded(k, 4), static_cast<int>(type)});
}

}  // namespace smmforge::batch
