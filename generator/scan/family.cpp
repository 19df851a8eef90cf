#include "generator/scan/family.hpp"

namespace smmforge::scan {
namespace {

using namespace kernel::scan;

constexpr auto kSteps = std::to_array<std::string_view>({"sum_tiles", "scan_sums", "scan_tiles"});

struct Steps final : StepFamily<Arguments> {
  Steps()
      : StepFamily("scan", kSteps, kThreads, kThreads / kernel::kWarpSize * sizeof(kernel::Index)) {
  }

  int blocks(int step, const Arguments& args) const override {
    return step == 1 ? 1 : tiles_for(args.count);
  }

  // The last step does it all.
  void run_on_cpu(const Variant& variant, const DeviceInfo& /*device*/, const Arguments& args,
                  ThreadPool& /*pool*/) const override {
    if (variant.problem != steps().back()) return;
    kernel::Index before = 0;
    for (int i = 0; i < args.count; ++i) {
      const int value = args.input[i];
      args.put(i, before);
      before += value;
    }
    args.put(args.count, before);
  }
};

}  // namespace

const StepFamily<Arguments>& family() {
  static const auto& instance = *new Steps;
  return instance;
}

}  // namespace smmforge::scan
