// Gradient boosting of trees (Friedman, Ann. Statist. 29, 2001), for times.
#pragma once

#include "generator/core/cost_model.hpp"
#include "tuning/fit/samples.hpp"

namespace smmforge {

// Their sum is a sample's aim, up to a constant for each group that has no estimates. The same
// groups give the same trees.
std::vector<Tree> boost_trees(std::span<const SampleGroup* const> groups);

}  // namespace smmforge
