#include "generator/product/patch/family.hpp"

#include <cmath>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/product/patch/cpu.hpp"
#include "generator/smm/cpu.hpp"
#include "generator/smm/gpu.hpp"

namespace smmforge::patch {
namespace {

constexpr std::array<std::string_view, 5> kFillNames{"low", "half", "high", "low_high", "high_low"};
constexpr std::array<Field, 5> kFields{
    {{"m"}, {"n"}, {"k"}, {"type", kTypeNames}, {"fill", kFillNames}}};

class PatchFamily final : public FamilyOf<Arguments> {
 public:
  explicit PatchFamily(std::string_view name) : name_(name) {}

  std::string_view name() const override { return name_; }
  std::span<const Field> fields() const override { return kFields; }

  std::vector<Tunable> tunables(const Problem& problem, const DeviceInfo& device) const override {
    return device.is_cpu() ? smm::cpu_tunables(device)
                           : gpu_tunables().offered(Shape::of(problem), device);
  }

  std::optional<std::string_view> conflict(const Variant& variant,
                                           const DeviceInfo& device) const override {
    if (device.is_cpu()) return std::nullopt;
    const char* reason =
        gpu_conflict(Shape::of(variant.problem), gpu_tunables().tuning(variant.config), device);
    return reason == nullptr ? std::nullopt : std::optional(reason);
  }

  Config heuristic(const Problem& problem, CallSize /*call_size*/,
                   const DeviceInfo& device) const override {
    if (device.is_cpu()) return smm::cpu_heuristic(device);
    const Shape shape = Shape::of(problem);
    return gpu_tunables().config(shape.units_m == 0 ? Tuning{.math = usual_math(device)}
                                                    : gpu_heuristic(shape, device));
  }

  void add_gpu_features(const Variant& variant, CallSize /*call_size*/,
                        const DeviceInfo& /*device*/, Features& features) const override {
    add_features(Shape::of(variant.problem), gpu_tunables().tuning(variant.config), features);
  }

  std::vector<std::string_view> coupled_tunables() const override {
    return {"warps_m warps_n occupancy ring", "warps_m pieces_m", "warps_n pieces_n",
            "pieces_m pieces_n atomic"};
  }

  Variant generic(const Problem& problem, const DeviceInfo& device) const override {
    const Shape shape = Shape::of(problem);
    return Family::generic(Shape{0, 0, 0, shape.type, Fill::kHalf, shape.masked}.problem(), device);
  }

  Program program(const Variant& variant) const override {
    const Shape s = Shape::of(variant.problem);
    const Tuning t = gpu_tunables().tuning(variant.config);
    const std::string folder = text("product/{}", name_);
    const char* const pieces = s.masked ? "MaskedPieces" : "WholePieces";
    if (s.units_m == 0) {
      return make_program(
          folder,
          text("multiply_any_patches<{}, Math::{}, {}, {}>", name_of(s.type),
               smm::kMathsInSource.at(static_cast<int>(t.math)), most_units(s.type), pieces),
          kernel::patch::kGenericWarps * kernel::kWarpSize, 0);
    }
    const std::string function = text(
        "multiply_patches<{}, Specialisation{{.units_m = {}, .units_n = {}, .quads = {}{}}}, {}>",
        name_of(s.type), s.units_m, s.units_n, s.quads, gpu_tunables().initialisers(t), pieces);
    return make_program(folder, function, (t.workers() + 1) * kernel::kWarpSize,
                        kernel::patch::kRingOffset + t.ring_bytes(), t.occupancy);
  }

  Grid grid(const Variant& variant, Residency residency, const Arguments& args) const override {
    const int jobs = args.on_gpu.jobs.count();
    if (Shape::of(variant.problem).units_m == 0)
      return {jobs, kernel::ceil_div(args.on_gpu.geometry.pieces(), kernel::patch::kGenericWarps)};
    return {std::min(jobs,
                     residency.multiprocessors * gpu_tunables().tuning(variant.config).occupancy)};
  }

  // What suits one width of piece says little of another, but k hardly matters.
  double distance(const Problem& x, const Problem& y) const override {
    Problem at_same_k = y;
    at_same_k.values[2] = x.values[2];
    return x == at_same_k ? std::abs(x.values[2] - y.values[2]) / 100.0 : HUGE_VAL;
  }

  bool may_be_legal(const Variant& variant, size_t assigned,
                    const DeviceInfo& device) const override {
    Tuning t = gpu_tunables().tuning(variant.config);
    t.bulk = 1;
    return device.is_cpu() || !gpu_tunables().is_among("ring", assigned) ||
           gpu_conflict(Shape::of(variant.problem), t, device) == nullptr;
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& device, const Arguments& args,
                  ThreadPool& pool) const override {
    cpu_product(Shape::of(variant.problem).type, variant.config, device.isa, args.on_cpu, pool);
  }

 private:
  std::string_view name_;
};

const PatchFamily& masked_family() {
  static const auto& instance = *new PatchFamily("masked");
  return instance;
}

}  // namespace

Shape Shape::of(const Problem& problem) {
  const auto& v = problem.values;
  return {v[0] / 8,
          v[1] / 8,
          v[2] / 4,
          static_cast<Type>(v[3]),
          static_cast<Fill>(v[4]),
          problem.family == &masked_family()};
}

TypedProblem<Arguments> Shape::problem() const {
  return (masked ? masked_family() : family())
      .problem_with(
          {8 * units_m, 8 * units_n, 4 * quads, static_cast<int>(type), static_cast<int>(fill)});
}

const FamilyOf<Arguments>& family() {
  static const auto& instance = *new PatchFamily("patch");
  return instance;
}

}  // namespace smmforge::patch
