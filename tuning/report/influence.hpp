// Says which tunables matter, from the trials of one search.
#pragma once

#include "tuning/store/store.hpp"

namespace smmforge {

struct Influence {
  std::string tunable;
  double share;  // It is a share of the variance of the logarithm of the time.
};

// Fits the logarithm of the time as a sum of one effect for each tunable. The result has the
// tunables that took several values, the most influential first. It is empty for too few trials.
std::vector<Influence> influences_in(const std::vector<Trial>& trials);

}  // namespace smmforge
