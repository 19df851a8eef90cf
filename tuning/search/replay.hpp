// Judges a strategy on a stored exhaustive search, with no device.
#pragma once

#include <map>

#include "tuning/search/strategy.hpp"

namespace smmforge {

struct TimedSpace {
  std::map<Config, double> seconds;  // of every configuration; 0 for one that failed
  Config start;
  bool good_start = true;  // make_strategy explains this.
};

// The best time that the strategy finds in so many trials, over the space's best. It hears each
// result only when `in_flight` candidates are out, as when compiles run ahead.
double replay(const TimedSpace& timed, StrategyKind kind, int trials, size_t in_flight,
              uint64_t seed);

}  // namespace smmforge
