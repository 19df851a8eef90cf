// Gradient boosting of trees (Friedman, Ann. Statist. 29, 2001), for times that can be compared
// only within a group.
#pragma once

#include "generator/core/cost_model.hpp"

namespace smmforge {

struct Sample {
  std::vector<float> features;
  double seconds;
};

using SampleGroup = std::vector<Sample>;

// Their sum is the logarithm of the time, up to a constant for each group. It is most exact near
// each group's best. The same groups give the same trees.
std::vector<Tree> boost_trees(std::span<const SampleGroup* const> groups);

}  // namespace smmforge
