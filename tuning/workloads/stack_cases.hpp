// From a user's input to stack workloads.
#pragma once

#include "tuning/workloads/registry.hpp"

namespace smmforge {

std::vector<Case> stack_cases(const Input& input, const CaseOptions& options);
Problem stack_problem(const Input& input, const CaseOptions& options);

}  // namespace smmforge
