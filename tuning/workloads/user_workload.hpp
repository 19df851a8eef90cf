// A captured launch of a user's kernel. Its reference is the output of the default configuration.
#pragma once

#include "tuning/workloads/registry.hpp"

namespace smmforge {

std::vector<Case> user_cases(const Input& input, const CaseOptions& options);

}  // namespace smmforge
