#include "generator/join/family.hpp"

namespace smmforge::join {
namespace {

using namespace kernel::join;

constexpr auto kSteps =
    std::to_array<std::string_view>({"count_union", "list_union", "measure_blocks", "name_panels",
                                     "count_matches", "list_entries", "list_steps"});

struct Steps final : StepFamily<Arguments> {
  Steps() : StepFamily("join", kSteps, kThreads, sizeof(Window)) {}

  int blocks(int number, const Arguments& args) const override {
    const auto which = static_cast<Step>(number);
    const int each =
        which <= Step::kListUnion ? 1 : (which <= Step::kNamePanels ? kThreads : kWarps);
    return kernel::ceil_div(args.count, each);
  }
};

}  // namespace

const StepFamily<Arguments>& family() {
  static const auto& instance = *new Steps;
  return instance;
}

}  // namespace smmforge::join
