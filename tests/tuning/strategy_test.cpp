#include <cmath>

#include "generator/smm/gpu.hpp"
#include "tests/support/helpers.hpp"
#include "tuning/search/replay.hpp"

namespace smmforge::test {
namespace {

// A real space, with made-up times: each tunable that is off its best value costs 5%, and
// candidates with three stages fail.
TimedSpace made_up_space() {
  const Problem problem = smm::Shape{23, 23, 23}.problem();
  const DeviceInfo device = gpu_of_arch(90);
  TimedSpace timed{{}, smm::family().heuristic(problem, CallSize::kLong, device)};
  const Config best =
      parse_config("teams=8,depth=3,flush=atomic,merge=1", {problem, timed.start}, device);
  for (const Config& config : legal_configs(problem, device)) {
    double& seconds = timed.seconds[config] =
        smm::gpu_tunables().tuning(config).stages == 3 ? 0 : 1;
    for (size_t i = 0; i < config.size(); ++i) seconds *= config[i] == best[i] ? 1 : 1.05;
  }
  return timed;
}

TEST(Strategy, GuidedFindsInAFewTrialsWhatRandomDoesNot) {
  const TimedSpace timed = made_up_space();
  EXPECT_EQ(replay(timed, StrategyKind::kGuided, 60, 8, 1), 1);
  EXPECT_GT(replay(timed, StrategyKind::kRandom, 60, 8, 1), 1);
  EXPECT_EQ(replay(timed, StrategyKind::kExhaustive, INT32_MAX, 8, 1), 1);
}

TEST(Strategy, GuidedTriesFirstWhatAnEstimateFavoursFarFromItsStart) {
  std::vector<Config> space(400);
  for (int i = 0; i < 400; ++i) space[i] = {i % 20, i / 20};
  const Config favourite = space[333];
  const auto second_with = [&](const Estimate& estimate) {
    const auto strategy = make_strategy(StrategyKind::kGuided, space, {space[21]}, estimate);
    strategy->hear(strategy->propose().value(), 1);
    return strategy->propose();
  };
  EXPECT_EQ(second_with([&](const Config& config) { return config == favourite ? 6.7 : 7; }),
            favourite);
  EXPECT_NE(second_with(nullptr), favourite);
}

// The start is thirty times slower than the best, and a quarter of the space fails.
TEST(Strategy, GuidedCrossesALargeSpaceFromAPoorStart) {
  TimedSpace timed{{}, {1, 1, 1}, false};
  for (int i = 0; i < 30'000; ++i) {
    const Config config{1 + i % 50, 1 + i / 50 % 30, 1 + i / 1500};
    const double off = std::abs(std::log(config[0] * config[1] / 256.0)) +
                       std::abs(config[2] - 13) / 6.0 + (config[0] % 8 == 0 ? 0 : 0.5);
    timed.seconds[config] = config[2] > 15 ? 0 : 1 + off * 3;
  }
  for (const int seed : {1, 2, 3}) {
    const double guided = replay(timed, StrategyKind::kGuided, 150, 16, seed);
    EXPECT_LT(guided, 1.1);
    EXPECT_LT(guided, replay(timed, StrategyKind::kRandom, 150, 16, seed));
  }
}

TEST(Strategy, GuidedGoesOnFromAStartOutsideItsSpace) {
  const std::vector<Config> space{{9, 9}, {2, 1}, {5, 7}};
  EXPECT_EQ(make_strategy(StrategyKind::kGuided, space, {{1, 1}})->propose(), space[1]);
}

TEST(Strategy, EachStartsAsToldAndProposesWhatItHasNotHeardOnce) {
  std::vector<Config> space(20);
  for (int i = 0; i < 20; ++i) space[i] = {i % 4, i / 4};
  using enum StrategyKind;
  for (const auto& [kind, good_start] :
       {std::pair(kGuided, true), {kGuided, false}, {kRandom, true}, {kExhaustive, true}}) {
    const auto strategy = make_strategy(kind, space, {space[7], space[7]}, nullptr, 1, good_start);
    strategy->hear(space[3], 1);
    std::vector<Config> proposed;
    while (const auto next = strategy->propose()) proposed.push_back(*next);
    EXPECT_EQ(proposed.at(0), space[7]);
    proposed.push_back(space[3]);
    EXPECT_THAT(proposed, testing::UnorderedElementsAreArray(space));
  }
}

}  // namespace
}  // namespace smmforge::test
