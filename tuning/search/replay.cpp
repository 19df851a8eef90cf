#include "tuning/search/replay.hpp"

#include <cmath>
#include <deque>

namespace smmforge {

double replay(const TimedSpace& timed, StrategyKind kind, int trials, size_t in_flight,
              uint64_t seed) {
  const auto keep_least = [](double& least, double seconds) {
    if (seconds > 0) least = std::min(least, seconds);
  };
  std::vector<Config> space;
  double best = HUGE_VAL;
  for (const auto& [config, seconds] : timed.seconds) {
    space.push_back(config);
    keep_least(best, seconds);
  }
  const auto strategy = make_strategy(kind, space, {timed.start}, nullptr, seed, timed.good_start);
  double found = HUGE_VAL;
  std::deque<Config> out;
  for (std::optional<Config> next; trials > 0 && (next = strategy->propose()); --trials) {
    keep_least(found, timed.seconds.at(*next));
    out.push_back(*next);
    if (out.size() < in_flight) continue;
    strategy->hear(out.front(), timed.seconds.at(out.front()));
    out.pop_front();
  }
  return found / best;
}

}  // namespace smmforge
