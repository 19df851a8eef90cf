#include "generator/scan/family.hpp"

namespace smmforge::scan {
namespace {

using namespace kernel::scan;

constexpr auto kSteps = std::to_array<std::string_view>({"sum_tiles", "scan_sums", "scan_tiles"});

struct Steps final : StepFamily<Arguments> {
  Steps() : StepFamily("scan", kSteps, kThreads, kThreads / kernel::kWarpSize * sizeof(int)) {}

  int blocks(int step, const Arguments& args) const override {
    return step == 1 ? 1 : tiles_for(args.count);
  }
};

}  // namespace

const StepFamily<Arguments>& family() {
  static const auto& instance = *new Steps;
  return instance;
}

}  // namespace smmforge::scan
