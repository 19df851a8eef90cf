#include "tuning/workloads/stack_cases.hpp"

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "generator/sort_stack/family.hpp"
#include "generator/transpose/family.hpp"
#include "runtime/core/cache/disk_cache.hpp"
#include "tuning/data/synthetic.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge {
namespace {

Stack with_options(Stack stack, const CaseOptions& options) {
  stack.type = options.type.value_or(stack.type);
  stack.sum = options.sum;
  if (options.b_transposed) {
    stack.transpose_limit = *options.b_transposed ? smm::kAlwaysTransposed : smm::kNeverTransposed;
  }
  if (options.first > 0 && options.first < std::ssize(stack.entries)) {
    stack.entries.resize(options.first);
  }
  if (stack.sum == smm::Sum::kRuns) std::ranges::stable_sort(stack.entries, {}, &StackEntry::c);
  return stack;
}

std::vector<Pattern> patterns_in(const CaseOptions& options) {
  std::vector<Pattern> patterns;
  for (const std::string& name : options.patterns) {
    const auto index = index_of(name, kPatternNames);
    if (!index)
      refuse("there is no pattern '{}'; choose scattered, dense, sparse, short or binned", name);
    patterns.push_back(static_cast<Pattern>(*index));
  }
  if (!patterns.empty()) return patterns;
  patterns = {Pattern::kDense, Pattern::kSparse, Pattern::kShort};
  if (!options.for_tuning) patterns.insert(patterns.begin(), Pattern::kScattered);
  return patterns;
}

// DBCSR transposes B before it multiplies.
Case with_helpers(Case each) {
  const smm::Shape shape = smm::Shape::of(each.problem);
  if (shape.b_transposed) each.helpers.push_back(transpose::problem(shape.k, shape.n, shape.type));
  if (shape.sum == smm::Sum::kOrdered)
    std::ranges::copy(sort_stack::family().passes(), std::back_inserter(each.helpers));
  return each;
}

Case case_of(Stack given, const CaseOptions& options, double weight) {
  given = with_options(std::move(given), options);
  const auto stack = std::make_shared<Stack>(options.for_tuning ? compacted(given) : given);
  const std::string_view bytes(reinterpret_cast<const char*>(stack->entries.data()),
                               stack->entries.size() * sizeof(StackEntry));
  return {stack->name,
          stack->shape().problem(),
          [stack] { return std::make_unique<StackWorkload>(*stack); },
          stack->call_size(),
          weight,
          digest(bytes).substr(0, 8)};
}

// Unless the patterns are named, small blocks are tuned in the order in which DBCSR sends them.
Pattern as_dbcsr_sends(Pattern pattern, const ShapeUse& use, const CaseOptions& options) {
  const bool is_binned = options.for_tuning && options.patterns.empty() &&
                         options.sum == smm::Sum::kAtomic &&
                         2.0 * use.m * use.n * use.k <= kMostBinnedFlops;
  return pattern == Pattern::kDense && is_binned ? Pattern::kBinned : pattern;
}

bool stands_for_long(Pattern pattern, const CaseOptions& options) {
  return options.for_tuning && pattern != Pattern::kShort;
}

// Where a trial's usual flops leave too few entries for a long stack, it may have more.
double flops_for(const ShapeUse& use, Pattern pattern, const CaseOptions& options) {
  constexpr double kLongEntries = 6000;
  constexpr double kMostGrowth = 2;
  const int length = synthetic_length(use.m, use.n, use.k, pattern, options.most_flops);
  if (!stands_for_long(pattern, options) || smm::call_size_of(length) == CallSize::kLong)
    return options.most_flops;
  return std::clamp(kLongEntries * 2 * use.m * use.n * use.k, options.most_flops,
                    kMostGrowth * options.most_flops);
}

Case case_of(const ShapeUse& use, Pattern pattern, const CaseOptions& options) {
  const auto dressed = [use, options](Stack stack) {
    stack.type = use.type;
    stack.transpose_limit = use.transpose_limit;
    return with_options(std::move(stack), options);
  };
  const double most_flops = flops_for(use, pattern, options);
  // A plan lists a whole product at once.
  const int stretch = options.sum == smm::Sum::kRuns ? 3 : 1;
  const auto make = [=] {
    return std::make_unique<StackWorkload>(
        dressed(synthetic_stack(use.m, use.n, use.k, pattern, most_flops, stretch)));
  };
  const int length = synthetic_length(use.m, use.n, use.k, pattern, most_flops);
  const bool cut = options.first > 0 && options.first < length;
  // With large blocks, the longest stack that a trial can afford has to stand for the long ones.
  const CallSize call_size = stands_for_long(pattern, options) && !cut
                                 ? CallSize::kLong
                                 : smm::call_size_of(cut ? options.first : length);
  return {text("{}x{}x{} {}", use.m, use.n, use.k, kPatternNames.at(static_cast<int>(pattern))),
          dressed({.entries = {{use.m, use.n, use.k, 0, 0, 0}}}).shape().problem(),
          make,
          call_size,
          use.flops,
          options.cut_mark()};
}

}  // namespace

std::vector<Case> stack_cases(const Input& input, const CaseOptions& options) {
  std::vector<Case> cases;
  const std::vector<Pattern> patterns = patterns_in(options);
  for (ShapeUse& use : input.products()) {
    if (use.in_mixed) continue;
    use.flops /= static_cast<double>(use.stacks.empty() ? patterns.size() : use.stacks.size());
    for (const Stack& stack : use.stacks) cases.push_back(case_of(stack, options, use.flops));
    if (!use.stacks.empty() || use.m == 0) continue;
    for (const Pattern pattern : patterns)
      cases.push_back(case_of(use, as_dbcsr_sends(pattern, use, options), options));
  }
  std::ranges::transform(cases, cases.begin(), with_helpers);
  return cases;
}

std::vector<Case> runs_cases(const Input& input, const CaseOptions& options) {
  CaseOptions as_in_plans = options;
  as_in_plans.sum = smm::Sum::kRuns;
  as_in_plans.b_transposed = options.b_transposed.value_or(false);
  if (options.patterns.empty()) as_in_plans.patterns = {"dense", "sparse"};
  std::vector<Case> cases = stack_cases(input, as_in_plans);
  std::erase_if(cases, [](const Case& each) { return !has_sizes(each.problem); });
  for (Case& each : cases) each.call_size = CallSize::kLong;
  return cases;
}

std::vector<Case> mixed_cases(const Input& input, const CaseOptions& options) {
  if (input.sizes.empty()) refuse("a mixed stack is given as a list of sizes, such as 5,9,13");
  Stack stack = mixed_stack(input.sizes, options.most_flops);
  stack.name = "mixed " + joined(input.sizes, ",");
  std::vector<Case> cases{case_of(stack, options, 0)};
  for (const std::string& pattern : options.patterns) {
    if (index_of(pattern, kPatternNames)) continue;  // Those are for stacks of one shape.
    const int side = parse_number<int>(pattern).value_or(0);
    if (side < 1 || side > 1024)
      refuse("a mixed stack's pattern is the side of one more cube, 1 to 1024, not '{}'", pattern);
    Stack more = stack;
    more.name += " and one " + pattern;
    more.add({side, side, side, 0, 0, static_cast<int>(stack.c_length)});
    cases.push_back(case_of(std::move(more), options, 0));
  }
  return cases;
}

}  // namespace smmforge
