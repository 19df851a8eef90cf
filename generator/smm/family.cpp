#include "generator/smm/family.hpp"

#include "generator/smm/cpu.hpp"
#include "generator/smm/gpu.hpp"

namespace smmforge::smm {
namespace {

constexpr std::array<std::string_view, 2> kLayoutNames{"normal", "transposed"};
constexpr std::array<Field, 6> kSmmFields{
    {{"m"}, {"n"}, {"k"}, {"type", kTypeNames}, {"b_layout", kLayoutNames}, {"sum", kSumNames}}};

class SmmFamily final : public FamilyOf<Arguments> {
 public:
  std::string_view name() const override { return "smm"; }
  std::span<const Field> fields() const override { return kSmmFields; }

  std::vector<Tunable> tunables(const Problem& problem, const DeviceInfo& device) const override {
    const Shape shape = Shape::of(problem);
    return device.is_cpu() ? cpu_tunables(device) : gpu_tunables().offered(shape, device);
  }

  std::optional<std::string_view> conflict(const Variant& variant,
                                           const DeviceInfo& device) const override {
    if (device.is_cpu()) return std::nullopt;
    return gpu_conflict(Shape::of(variant.problem), variant.config, device);
  }

  bool may_be_legal(const Variant& variant, size_t assigned,
                    const DeviceInfo& device) const override {
    return device.is_cpu() ||
           gpu_may_be_legal(Shape::of(variant.problem), variant.config, assigned);
  }

  Config heuristic(const Problem& problem, CallSize call_size,
                   const DeviceInfo& device) const override {
    if (device.is_cpu()) return cpu_heuristic(device);
    return gpu_tunables().config(gpu_heuristic(Shape::of(problem), call_size, device));
  }

  void add_gpu_features(const Variant& variant, CallSize call_size, const DeviceInfo& device,
                        Features& features) const override {
    add_features(Shape::of(variant.problem), gpu_tunables().tuning(variant.config), call_size,
                 device, features);
  }

  // The order was searched for: on random shapes it ends 1% above the least cost of the whole
  // space, in under a millisecond. Tiling and loading must be able to change in one turn.
  std::vector<std::string_view> coupled_tunables() const override {
    return {"pack depth occupancy",
            "tile_m warps_m teams occupancy",
            "tile_n warps_n stages occupancy",
            "teams pack depth load stages",
            "tile_n warps_n teams flush occupancy",
            "teams batch merge group",
            "tile_m warps_m teams load stages",
            "tile_m tile_n warps_m warps_n flush occupancy",
            "teams depth occupancy",
            "pack depth load stages skew",
            "teams batch flush merge occupancy group"};
  }

  Variant generic(const Problem& problem, const DeviceInfo& device) const override {
    const Shape shape = Shape::of(problem);
    return Family::generic(Shape{.type = shape.type, .sum = shape.sum}.problem(), device);
  }

  // A stack that is summed by runs is long by its nature.
  std::span<const CallSize> call_sizes(const Problem& problem) const override {
    return std::span(kCallSizes).first(Shape::of(problem).sum == Sum::kRuns ? 1 : 2);
  }

  CallSize call_size(const Arguments& args) const override { return call_size_of(args.count); }

  bool is_reproducible(const Problem& problem) const override {
    return Shape::of(problem).is_sorted();
  }

  Program program(const Variant& variant) const override {
    return gpu_program(Shape::of(variant.problem), gpu_tunables().tuning(variant.config));
  }

  Grid grid(const Variant& variant, Residency residency, const Arguments& args) const override {
    return gpu_grid(gpu_tunables().tuning(variant.config), residency, args);
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& device, const Arguments& args,
                  ThreadPool& pool) const override {
    cpu_multiply(Shape::of(variant.problem).type, variant.config, device.isa, args, pool);
  }
};

}  // namespace

TypedProblem<Arguments> Shape::problem() const {
  return family().problem_with(
      {m, n, k, static_cast<int>(type), b_transposed ? 1 : 0, static_cast<int>(sum)});
}

const FamilyOf<Arguments>& family() {
  static const auto& instance = *new SmmFamily;
  return instance;
}

}  // namespace smmforge::smm
