#include "generator/probe/family.hpp"

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/cpu/isa.hpp"
#include "generator/cpu/thread_pool.hpp"
#include "generator/smm/gpu.hpp"

namespace smmforge::probe {
namespace {

constexpr std::array<Field, 1> kProbeFields{{{"type", kTypeNames}}};
constexpr int kBlocksEach = 2;

Type type_in(const Problem& problem) { return static_cast<Type>(problem.values[0]); }

class ProbeFamily final : public FamilyOf<Arguments> {
 public:
  std::string_view name() const override { return "probe"; }
  std::span<const Field> fields() const override { return kProbeFields; }

  std::vector<Tunable> tunables(const Problem& problem, const DeviceInfo& device) const override {
    return {{{"math"}, {heuristic(problem, CallSize::kLong, device)[0]}}};
  }

  Config heuristic(const Problem& problem, CallSize /*call_size*/,
                   const DeviceInfo& device) const override {
    return {static_cast<int>(smm::fastest_math(type_in(problem), device))};
  }

  Program program(const Variant& variant) const override {
    const std::string function =
        text("spin<{}, smm::Math{{{}}}>", name_of(type_in(variant.problem)), variant.config[0]);
    return make_program("probe", function, kernel::probe::kThreads, 0, kBlocksEach);
  }

  Grid grid(const Variant& /*variant*/, Residency residency, const Arguments& args) const override {
    const bool idle = args.rounds == 0;
    return {idle ? 1 : residency.multiprocessors * kBlocksEach};
  }

  void run_on_cpu(const Variant& variant, const DeviceInfo& device, const Arguments& args,
                  ThreadPool& pool) const override {
    pool.run(args.rounds == 0 ? 1 : pool.size(), [&](int /*part*/, int /*parts*/) {
      with_isa(device.isa, [&](auto isa) { cpu_spin<isa()>(type_in(variant.problem), args); });
    });
  }
};

}  // namespace

const FamilyOf<Arguments>& family() {
  static const auto& instance = *new ProbeFamily;
  return instance;
}

double flops_per_round(Type type, const DeviceInfo& device, int threads) {
  if (device.is_cpu()) {
    return 2.0 * threads * kCpuChains * vector_bytes(device.isa) / (is_double(type) ? 8 : 4);
  }
  constexpr double kSide = 8 * kernel::probe::kSide;
  const int k = smm::fastest_math(type, device) == smm::Math::kFma ? 1 : 4;
  const int warps = device.multiprocessors * kBlocksEach * kernel::probe::kThreads / 32;
  return 2 * kSide * kSide * k * warps;
}

}  // namespace smmforge::probe
