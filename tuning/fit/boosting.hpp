// Gradient boosting of trees (Friedman, Ann. Statist. 29, 2001), for times.
#pragma once

#include "generator/core/cost_model.hpp"

namespace smmforge {

struct Sample {
  std::vector<float> features;
  double seconds;
  double estimate = 0;  // a rule's. Without one, times can be compared only within a group
};

using SampleGroup = std::vector<Sample>;

// Their sum is the logarithm of the time over its estimate. With no estimates it is that of the
// time, up to a constant for each group, and most exact near each group's best. The same groups
// give the same trees.
std::vector<Tree> boost_trees(std::span<const SampleGroup* const> groups);

}  // namespace smmforge
