// smmforge-replay FILE.db [TRIALS]: how near each strategy comes to the best of each exhaustive
// search in the database.
#include "tuning/search/replay.hpp"

#include <cstdio>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "tuning/report/report.hpp"

namespace smmforge {
namespace {

constexpr int kSeeds = 10;
constexpr size_t kInFlight = 8;

void judge(const Store& store, const Search& search, int trials) {
  const Problem problem = problem_in(search.subject);
  const DeviceInfo device = device_in(search.subject);
  const CallSize call_size = call_size_in(search.subject);
  TimedSpace timed{
      {}, problem.family->heuristic(problem, call_size, device), !is_users(search.subject.family)};
  for (const Trial& trial : store.trials(search.id)) {
    timed.seconds[parse_config(trial.params, {problem, timed.start}, device)] = trial.seconds;
  }
  // A database does not say which configurations of a user's kernel are legal.
  if (timed.good_start && timed.seconds.size() < legal_configs(problem, device).size()) return;
  const auto mean = [&](StrategyKind kind, int count) {
    double sum = 0;
    for (int seed = 1; seed <= kSeeds; ++seed) sum += replay(timed, kind, count, kInFlight, seed);
    return sum / kSeeds;
  };
  std::printf("%-48s %6zu %9.3f %9.3f %9.3f %10.3f\n", title_of(search.subject).c_str(),
              timed.seconds.size(), mean(StrategyKind::kRandom, 1),
              mean(StrategyKind::kGuided, trials), mean(StrategyKind::kRandom, trials),
              mean(StrategyKind::kExhaustive, trials));
}

}  // namespace
}  // namespace smmforge

int main(int argc, char** argv) try {
  using namespace smmforge;
  if (argc < 2) refuse("usage: smmforge-replay FILE.db [TRIALS]");
  const Store store(argv[1], Store::Mode::kRead);
  std::printf("%-48s %6s %9s %9s %9s %10s\n", "time over the best", "space", "heuristic", "guided",
              "random", "exhaustive");
  for (const Search& search : store.searches())
    judge(store, search, argc > 2 ? std::stoi(argv[2]) : 30);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "smmforge: %s\n", error.what());
  return 1;
}
