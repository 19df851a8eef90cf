// Lets a model learn from trials of older templates too. The learners see one more feature, which
// marks those trials, so they can tell what has changed since from what still holds.
#pragma once

#include <span>

#include "generator/core/cost_model.hpp"
#include "tuning/fit/samples.hpp"

namespace smmforge {

// Returns copies of all the groups, each sample with the mark as its last feature.
std::vector<SampleGroup> marked_by_age(std::span<const SampleGroup* const> current,
                                       std::span<const SampleGroup* const> older);

// Turns learners that read the mark into ones that read only the model's features, and that predict
// what they did for current trials.
void remove_age_mark(CostModel& model);

}  // namespace smmforge
