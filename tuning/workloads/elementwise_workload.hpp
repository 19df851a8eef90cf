// Linear combinations, with their norms, of half-full random matrices.
#pragma once

#include "tuning/workloads/registry.hpp"

namespace smmforge {

// The input is a list of block sizes.
std::vector<Case> elementwise_cases(const Input& input, const CaseOptions& options);

}  // namespace smmforge
