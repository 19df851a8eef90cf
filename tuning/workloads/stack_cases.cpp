#include "tuning/workloads/stack_cases.hpp"

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "tuning/workloads/stack_workload.hpp"
#include "tuning/workloads/synthetic.hpp"

namespace smmforge {
namespace {

Stack with_options(Stack stack, const CaseOptions& options) {
  stack.type = options.type.value_or(stack.type);
  if (options.b_transposed) {
    stack.transpose_limit = *options.b_transposed ? smm::kAlwaysTransposed : smm::kNeverTransposed;
  }
  if (options.first > 0 && options.first < std::ssize(stack.entries)) {
    stack.entries.resize(options.first);
  }
  return stack;
}

std::vector<Pattern> patterns_in(const CaseOptions& options) {
  if (options.patterns.empty()) {
    return {Pattern::kScattered, Pattern::kDense, Pattern::kSparse, Pattern::kShort};
  }
  std::vector<Pattern> patterns;
  for (const std::string& name : options.patterns) {
    const auto index = index_of(name, kPatternNames);
    if (!index) refuse("there is no pattern '{}'; choose scattered, dense, sparse or short", name);
    patterns.push_back(static_cast<Pattern>(*index));
  }
  return patterns;
}

}  // namespace

std::vector<Case> stack_cases(const Input& input, const CaseOptions& options) {
  std::vector<Case> cases;
  for (const Stack& stack : input.stacks) {
    cases.push_back({stack.name, [=] {
                       return std::make_unique<StackWorkload>(with_options(stack, options));
                     }});
  }
  for (const std::vector<int>& s : input.shapes(3)) {
    for (const Pattern pattern : patterns_in(options)) {
      const auto make = [=] {
        Stack stack = synthetic_stack(s[0], s[1], s[2], pattern);
        stack.transpose_limit = kDbcsrTransposeLimit;
        return std::make_unique<StackWorkload>(with_options(std::move(stack), options));
      };
      const auto label = kPatternNames.at(static_cast<int>(pattern));
      cases.push_back({text("{}x{}x{} {}", s[0], s[1], s[2], label), make});
    }
  }
  return cases;
}

Problem stack_problem(const Input& input, const CaseOptions& options) {
  const std::vector<int> s = input.shapes(3).at(0);
  const bool as_dbcsr = std::max(s[1], s[2]) <= kDbcsrTransposeLimit;
  return smm::Shape{s[0], s[1], s[2], options.type.value_or(Type::kF64),
                    options.b_transposed.value_or(as_dbcsr)}
      .problem();
}

}  // namespace smmforge
