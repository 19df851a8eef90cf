#include "tuning/search/part_search.hpp"

#include <algorithm>
#include <cmath>

#include "generator/core/error.hpp"
#include "tuning/timing/timer.hpp"

namespace smmforge {
namespace {

constexpr size_t kNeighbourStarts = 3;

// A challenger must beat the incumbent by more than the noise.
constexpr double kMargin = 1.005;

// Summarises a finalist's timings. The two times are equal unless the timings contradict each
// other.
struct TimeRange {
  double least;
  double most;
};

// Other work on the machine only lengthens a time. So the best final time holds if the trial was
// not far shorter, and if a second timing comes near it.
TimeRange range_of(double trial, std::vector<double> finals) {
  const double best = std::ranges::min(finals);
  finals.push_back(trial);
  std::ranges::sort(finals);
  if (finals[1] <= kMostApart * finals[0]) return {best, best};
  return {finals[0], finals[1]};
}

}  // namespace

PartSearch::PartSearch(Store& store, const Catalogue& catalogue, const Machine& machine,
                       const Problem& problem, const StudyPart& part, StrategyKind kind,
                       size_t most_trials, uint64_t seed)
    : store_(store),
      machine_(machine),
      problem_(problem),
      part_(part),
      heuristic_(catalogue.untuned(problem, part.call_size, machine.device)),
      incumbent_(catalogue.choose(problem, part.call_size, machine.device).variant.config),
      search_(),
      most_trials_(most_trials) {
  Record subject = described(heuristic_);
  subject.params.clear();
  search_ = store.open_search(subject);
  // A run on another workload may since have replaced the outcome.
  const std::optional<Record> stored = store.record_like(subject);
  tuned_before_ = search_.finished && stored && measured_alike(*stored, subject);
  std::vector<Config> starts{incumbent_, heuristic_,
                             problem.family->heuristic(problem, part.call_size, machine.device)};
  for (const Choice& choice :
       catalogue.alike(problem, part.call_size, machine.device, kNeighbourStarts)) {
    starts.push_back(choice.variant.config);
  }
  std::vector<Config> space = legal_configs(problem, machine.device);
  space_ = space.size();
  strategy_ = make_strategy(kind, std::move(space), starts,
                            catalogue.estimate(problem, part.call_size, machine.device), seed,
                            !is_users(subject.family));
  for (const Trial& trial : store.trials(search_.id)) {
    try {
      const Config config = parse_config(trial.params, {problem, heuristic_}, machine.device);
      strategy_->hear(config, trial.seconds);
      if (trial.status == Status::kOk && is_time(trial.seconds))
        right_.emplace(trial.seconds, config);
      ++trials_;
    } catch (const Failure&) {
      continue;  // Another version offered it.
    }
  }
}

Record PartSearch::described(const Config& config) const {
  Record record = record_of({problem_, config}, part_.call_size, machine_.device);
  record.workload = part_.workload();
  record.compiler = machine_.compiler;
  return record;
}

std::optional<Config> PartSearch::propose() {
  const auto next =
      exhausted_ || trials_ + out_ >= most_trials_ ? std::nullopt : strategy_->propose();
  exhausted_ = !next;
  if (next) ++out_;
  return next;
}

void PartSearch::hear(const Config& config, const Reply& reply) {
  Trial trial{spell_config({problem_, config}, machine_.device), reply.status, reply.numbers[0],
              reply.detail.data()};
  if (trial.status <= Status::kSlow && !is_time(trial.seconds)) {
    trial = {trial.params, Status::kBadTime, 0, text("a time of {}", trial.seconds)};
  }
  store_.add(search_.id, trial);
  strategy_->hear(config, trial.seconds);
  ++trials_;
  --out_;
  news_ = true;
  if (trial.status != Status::kOk) return;
  right_.emplace(trial.seconds, config);
  if (best_.lead == 0 || trial.seconds < best_.numbers[0]) best_ = reply;
}

Request PartSearch::with_best(Request request) const {
  // These two are always measured in full, since the finals need them.
  if (request.configs[0] == heuristic_ || request.configs[0] == incumbent_) return request;
  request.best_lead = best_.lead;
  request.best_seconds = best_.numbers[0];
  return request;
}

double PartSearch::seconds_of(const Config& config) const {
  const auto found = std::ranges::find(right_, config, &decltype(right_)::value_type::second);
  return found == right_.end() ? 0 : found->first;
}

double PartSearch::gain() const {
  return right_.empty() ? 0 : seconds_of(heuristic_) / right_.begin()->first;
}

std::string PartSearch::leader() const {
  return right_.empty() ? "" : spell_config({problem_, right_.begin()->second}, machine_.device);
}

std::vector<Config> PartSearch::finalists() const {
  std::vector<Config> chosen;
  if (tuned_before()) return chosen;
  const auto admit = [&](const Config& config) {
    const bool room = chosen.size() < kMostFinalists && std::ranges::count(chosen, config) == 0;
    if (room && seconds_of(config) > 0) chosen.push_back(config);
  };
  admit(incumbent_);
  admit(heuristic_);
  for (const auto& [seconds, config] : right_) admit(config);
  return chosen;
}

double PartSearch::finals_seconds() const {
  // One timing is a few rounds, and short calls are repeated to fill each.
  constexpr double kCallsInTiming = 5;
  constexpr double kShortestRound = 1.5e-3;
  double each_once = 0;
  for (const Config& config : finalists())
    each_once += std::max(seconds_of(config), kShortestRound);
  return kFinalRounds * kCallsInTiming * each_once * static_cast<double>(part_.cases.size());
}

bool PartSearch::leads_in_all_timings(const Config& config) const {
  const auto best_final = [&](const Config& of) {
    const auto found = finals_.find(of);
    return found == finals_.end() || found->second.empty() ? NAN : std::ranges::min(found->second);
  };
  return kMostApart * seconds_of(config) < seconds_of(incumbent_) &&
         kMostApart * best_final(config) < best_final(incumbent_);
}

void PartSearch::conclude(const Reply& finals) {
  const std::vector<Config> configs = finalists();
  double least = HUGE_VAL;
  double heuristic_seconds = 0;
  has_contradiction_ = false;
  ++final_timings_;
  for (size_t i = 0; i < configs.size(); ++i) {
    if (is_time(finals.numbers[i])) finals_[configs[i]].push_back(finals.numbers[i]);
  }
  for (const Config& config : configs) {
    const std::vector<double>& timings = finals_[config];
    const double trial = seconds_of(config);
    const TimeRange range = timings.empty() ? TimeRange{trial, HUGE_VAL} : range_of(trial, timings);
    has_contradiction_ |= range.least != range.most;
    // In case of doubt, the parameters that are in use stay.
    double seconds = config == incumbent_ ? range.least : range.most;
    if (range.least != range.most && leads_in_all_timings(config))
      seconds = std::min(seconds, trial);
    if (config == heuristic_) heuristic_seconds = range.least;
    const double score = config == incumbent_ ? seconds / kMargin : seconds;
    if (score >= least) continue;
    least = score;
    result_ = described(config);
    result_->seconds = seconds;
  }
  if (!result_) return;
  result_->heuristic_seconds = heuristic_seconds;
  result_->flops = std::round(finals.flops);
  result_->bytes = std::round(finals.bytes);
  store_.put({&*result_, 1}, Store::Keep::kNew);
  if (exhausted() && (!has_contradiction_ || final_timings_ >= kMostTimings))
    store_.mark_finished(search_.id);
}

}  // namespace smmforge
