#include "generator/coo/family.hpp"

namespace smmforge::coo {
namespace {

using namespace kernel::coo;

constexpr auto kSteps = std::to_array<std::string_view>(
    {"count_rows", "scatter", "sort_runs", "merge_runs", "mark_firsts", "list_firsts",
     "list_entries", "find_widths", "count_pieces", "list_pieces", "count_heads"});

struct Steps final : StepFamily<Arguments> {
  Steps() : StepFamily("coo", kSteps, kThreads) {}

  int blocks(int number, const Arguments& args) const override {
    const auto which = static_cast<Step>(number);
    int items = which < Step::kFindWidths ? args.count : args.rows;
    if (which == Step::kCountRows) items /= kCountedEach;
    if (which == Step::kListFirsts) items = std::max(args.count, args.rows);
    return items / kThreads + 1;
  }
};

}  // namespace

const StepFamily<Arguments>& family() {
  static const auto& instance = *new Steps;
  return instance;
}

}  // namespace smmforge::coo
