// From a user's input to stack workloads.
#pragma once

#include "tuning/workloads/registry.hpp"

namespace smmforge {

std::vector<Case> stack_cases(const Input& input, const CaseOptions& options);
std::vector<Case> mixed_cases(const Input& input, const CaseOptions& options);

}  // namespace smmforge
