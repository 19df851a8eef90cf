// From a user's input to stack workloads.
#pragma once

#include "tuning/workloads/registry.hpp"

namespace smmforge {

std::vector<Case> stack_cases(const Input& input, const CaseOptions& options);
// For the kernels that sum by runs, which serve the long stacks of a plan on a GPU.
std::vector<Case> runs_cases(const Input& input, const CaseOptions& options);

std::vector<Case> mixed_cases(const Input& input, const CaseOptions& options);

}  // namespace smmforge
