#include "tuning/fit/fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "generator/core/error.hpp"
#include "generator/cpu/thread_pool.hpp"
#include "generator/families.hpp"
#include "runtime/core/params/model_record.hpp"

namespace smmforge {
namespace {

constexpr int64_t kFolds = 4;

bool is_current(const Record& subject) {
  const Family* family = family_named(subject.family);
  return family != nullptr && subject.templates == template_hash(*family);
}

template <class Choose>
Regret regret_of(const std::vector<Evidence>& evidence, const Choose& chosen_seconds) {
  Regret regret{.worst = 1};
  for (const Evidence& each : evidence) {
    const double seconds = chosen_seconds(each);
    if (seconds == 0) continue;
    const double share = std::ranges::min(each.samples, {}, &Sample::seconds).seconds / seconds;
    regret.mean += (share - regret.mean) / ++regret.searches;
    regret.worst = std::min(regret.worst, share);
  }
  return regret;
}

}  // namespace

std::vector<Fit> Fit::all_in(const Store& store) {
  std::map<std::pair<std::string, std::string>, std::array<Fit, 2>> by_age;
  for (const Search& search : store.searches()) {
    const Record& subject = search.subject;
    by_age[{subject.family, subject.device}][is_current(subject) ? 0 : 1].add(
        subject, store.trials(search.id));
  }
  std::vector<Fit> fits;
  for (auto& [key, ages] : by_age) {
    Fit& fit = ages[ages[0].evidence_.empty() ? 1 : 0];
    if (!fit.evidence_.empty()) fits.emplace_back(std::move(fit)).predict_left_out();
  }
  return fits;
}

void Fit::add(const Record& subject, const std::vector<Trial>& trials) try {
  Evidence evidence{subject, problem_in(subject)};
  const Problem& problem = evidence.problem;
  if (!has_sizes(problem)) return;
  const DeviceInfo device = device_in(subject);
  const CallSize call_size = call_size_in(subject);
  const std::vector<Tunable> tunables = problem.family->tunables(problem, device);
  const Config rule = problem.family->heuristic(problem, call_size, device);
  Features features;
  for (const Trial& trial : trials) {
    if (trial.status > Status::kSlow || !is_time(trial.seconds)) continue;
    try {
      const Config config = config_in(trial.params, problem, device);
      list_features({problem, config}, call_size, device, tunables, features);
      if (config == rule) evidence.rule_seconds = trial.seconds;
    } catch (const Failure&) {
      continue;  // another version offered it
    }
    evidence.samples.push_back(
        {{features.values().begin(), features.values().end()}, trial.seconds});
  }
  if (evidence.samples.size() < 2) return;
  features_.assign(features.names().begin(), features.names().end());
  if (std::ranges::count(problems_, problem) == 0) problems_.push_back(problem);
  evidence_.push_back(std::move(evidence));
} catch (const Failure&) {
  return;  // another version's family or problem
}

CostModel Fit::model_of(const std::function<bool(const Evidence&)>& takes) const {
  CostModel model{features_};
  std::vector<const SampleGroup*> groups;
  for (const Evidence& each : evidence_) {
    if (!takes(each)) continue;
    groups.push_back(&each.samples);
    const std::string kind = kind_of(each.problem);
    if (std::ranges::count(model.kinds, kind) == 0) model.kinds.push_back(kind);
  }
  model.trees = boost_trees(groups);
  return model;
}

void Fit::predict_left_out() {
  const int64_t folds = std::min(kFolds, std::ssize(problems_));
  if (folds < 2) return;
  const auto fold_of = [&](const Evidence& each) {
    return (std::ranges::find(problems_, each.problem) - problems_.begin()) % folds;
  };
  ThreadPool(usable_cores()).run_over(folds, folds, [&](int64_t fold, int64_t end) {
    for (; fold < end; ++fold) {
      const CostModel model = model_of([&](const Evidence& each) { return fold_of(each) != fold; });
      for (Evidence& each : evidence_) {
        if (fold_of(each) != fold) continue;
        double level = 0;
        for (const Sample& sample : each.samples)
          level += std::log(sample.seconds) - model.cost(sample.features);
        level /= static_cast<double>(each.samples.size());
        for (const Sample& sample : each.samples)
          each.predicted_seconds.push_back(std::exp(level + model.cost(sample.features)));
      }
    }
  });
}

size_t Fit::trials() const {
  size_t count = 0;
  for (const Evidence& each : evidence_) count += each.samples.size();
  return count;
}

bool Fit::is_stale() const { return !is_current(evidence_.front().subject); }

Regret Fit::model_regret() const {
  return regret_of(evidence_, [](const Evidence& each) {
    const std::vector<double>& predicted = each.predicted_seconds;
    if (predicted.empty()) return 0.0;
    return each.samples[std::ranges::min_element(predicted) - predicted.begin()].seconds;
  });
}

Regret Fit::rule_regret() const {
  return regret_of(evidence_, [](const Evidence& each) { return each.rule_seconds; });
}

Record Fit::record() const {
  Record record =
      record_of(model_of([](const Evidence& /*each*/) { return true; }), evidence_.front().subject);
  record.workload = text("{} trials of {} problems", trials(), problems());
  return record;
}

}  // namespace smmforge
