#include "generator/coo/family.hpp"

namespace smmforge::coo {
namespace {

using namespace kernel::coo;

constexpr auto kSteps = std::to_array<std::string_view>(
    {"count_rows", "scatter", "sort_runs", "merge_runs", "mark_firsts", "list_firsts",
     "find_widths", "count_pieces", "list_pieces"});

struct Steps final : StepFamily {
  Steps() : StepFamily("coo", kSteps, kThreads) {}

  int blocks(int number, const void* erased) const override {
    const auto& args = *static_cast<const Arguments*>(erased);
    const auto which = static_cast<Step>(number);
    int items = which < Step::kFindWidths ? args.count : args.rows;
    if (which == Step::kCountRows) items /= kCountedEach;
    if (which == Step::kListFirsts) items = std::max(args.count, args.rows);
    return items / kThreads + 1;
  }
};

}  // namespace

const StepFamily& family() {
  static const auto& instance = *new Steps;
  return instance;
}

}  // namespace smmforge::coo
