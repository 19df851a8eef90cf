// Trials as the learners see them.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace smmforge {

struct Sample {
  std::vector<float> features;
  double seconds;
  double estimate = 0;  // a rule's. Without one, times can be compared only within a group
};

using SampleGroup = std::vector<Sample>;

// What a model should say of a sample, and how much that matters.
struct Aim {
  double cost;
  double weight;
};

// The cost is the logarithm of the time over its estimate. With no estimates it is that over the
// group's best time, and matters most near there.
inline std::vector<Aim> aims_of(const SampleGroup& group) {
  constexpr double kSlowest = 0.8;  // how much slower than the best matters little beyond this
  const double best = std::ranges::min(group, {}, &Sample::seconds).seconds;
  std::vector<Aim> aims;
  for (const Sample& sample : group) {
    const double behind = std::min(std::log(sample.seconds / best), kSlowest);
    aims.push_back(sample.estimate > 0 ? Aim{std::log(sample.seconds / sample.estimate), 1}
                                       : Aim{behind, 1 / (1 + 6 * behind)});
  }
  return aims;
}

}  // namespace smmforge
