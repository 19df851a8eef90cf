// Ways to search a space of configurations. A strategy only proposes candidates and hears results.
#pragma once

#include <memory>

#include "generator/core/cost_model.hpp"

namespace smmforge {

enum class StrategyKind { kGuided, kRandom, kExhaustive };
inline constexpr std::array<std::string_view, 3> kStrategyNames{"guided", "random", "exhaustive"};

class Strategy {
 public:
  virtual ~Strategy() = default;

  // Never one that it has proposed or heard of. Nothing once it has no more to try. Several may be
  // out at a time.
  virtual std::optional<Config> propose() = 0;

  // `seconds` is 0 for a candidate that failed. It need not be one that was proposed.
  virtual void hear(const Config& config, double seconds) = 0;
};

// The `starts`, which are in the space, come first. There is at least one. A guided search begins
// with the beliefs of the `estimate`, if there is one. It stays near a `good_start`, which is one
// that a family's rule or model has chosen, and otherwise explores the whole space.
std::unique_ptr<Strategy> make_strategy(StrategyKind kind, std::vector<Config> space,
                                        const std::vector<Config>& starts,
                                        const Estimate& estimate = nullptr, uint64_t seed = 1,
                                        bool good_start = true);

std::unique_ptr<Strategy> make_guided(std::vector<Config> space, const std::vector<Config>& starts,
                                      const Estimate& estimate);
std::unique_ptr<Strategy> make_exploring(std::vector<Config> space,
                                         const std::vector<Config>& starts,
                                         const Estimate& estimate, uint64_t seed);

}  // namespace smmforge
