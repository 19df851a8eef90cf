#include "generator/sort_stack/family.hpp"

namespace smmforge::sort_stack {
namespace {

using namespace kernel::sort_stack;

constexpr auto kSteps = std::to_array<std::string_view>({"find_bounds", "place_entries"});

struct Steps final : StepFamily<Arguments> {
  Steps() : StepFamily("sort_stack", kSteps, kTile, kTile * sizeof(int)) {}

  int blocks(int /*step*/, const Arguments& args) const override {
    return kernel::ceil_div(args.count, kTile);
  }
};

}  // namespace

const StepFamily<Arguments>& family() {
  static const auto& instance = *new Steps;
  return instance;
}

}  // namespace smmforge::sort_stack
