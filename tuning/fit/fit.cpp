#include "tuning/fit/fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "generator/core/error.hpp"
#include "generator/cpu/thread_pool.hpp"
#include "runtime/core/cache/disk_cache.hpp"
#include "runtime/core/params/model_record.hpp"
#include "runtime/ops/product/cost.hpp"
#include "tuning/fit/ages.hpp"
#include "tuning/fit/boosting.hpp"
#include "tuning/fit/training.hpp"

namespace smmforge {
namespace {

constexpr int64_t kFolds = 4;
constexpr size_t kNetworks = 3;
constexpr size_t kTrialsForNetworks = 1000;

bool is_current(const Record& subject) {
  return is_users(subject.family) || subject.templates == hash_for(subject.family);
}

// Calls `take` for each trial that gave a time. It may refuse one that another version made.
template <class Take>
void each_timed(const std::vector<Trial>& trials, const Take& take) {
  for (const Trial& trial : trials) {
    try {
      if (trial.status <= Status::kSlow && is_time(trial.seconds)) take(trial);
    } catch (const Failure&) {
      continue;
    }
  }
}

Evidence kernel_evidence(const Record& subject, const std::vector<Trial>& trials,
                         Features& features) {
  const Problem problem = problem_in(subject);
  Evidence evidence{subject, kinds_of(problem)};
  if (!has_sizes(problem)) return evidence;
  const DeviceInfo device = device_in(subject);
  const CallSize call_size = call_size_in(subject);
  const std::vector<Tunable> tunables = problem.family->tunables(problem, device);
  const Config rule = problem.family->heuristic(problem, call_size, device);
  each_timed(trials, [&](const Trial& trial) {
    const Config config = config_in(trial.params, problem, device);
    list_features({problem, config}, call_size, device, tunables, features);
    if (config == rule) evidence.rule_seconds = trial.seconds;
    evidence.samples.push_back(
        {{features.values().begin(), features.values().end()}, trial.seconds});
  });
  if (evidence.samples.size() < 2) evidence.samples.clear();
  return evidence;
}

Evidence route_evidence(const Record& subject, const std::vector<Trial>& trials,
                        Features& features) {
  using namespace ops::product;
  Evidence evidence{subject};
  const DeviceInfo device = device_in(subject);
  each_timed(trials, [&](const Trial& trial) {
    const OperationCounts counts = OperationCounts::parse(trial.params);
    const double estimate = plain_seconds(counts, device);
    if (!is_time(estimate)) return;
    list_features(counts, device, features);
    evidence.kinds.emplace_back(kAlgorithmNames.at(static_cast<int>(counts.algorithm)));
    evidence.samples.push_back(
        {{features.values().begin(), features.values().end()}, trial.seconds, estimate});
  });
  if (!evidence.samples.empty())
    evidence.rule_seconds = std::ranges::min(evidence.samples, {}, &Sample::estimate).seconds;
  return evidence;
}

std::vector<double> predictions(const CostModel& model, const SampleGroup& samples) {
  double level = 0;
  std::vector<double> seconds;
  for (const Sample& sample : samples) {
    const double cost = model.cost(sample.features);
    level += std::log(sample.seconds) - cost;
    seconds.push_back(std::exp(cost));
  }
  const double scale = std::exp(level / static_cast<double>(samples.size()));
  for (size_t i = 0; i < samples.size(); ++i)
    seconds[i] *= samples[i].estimate > 0 ? samples[i].estimate : scale;
  return seconds;
}

// Calls work(i) for each i below `count`, on threads of its own, so that calls may nest.
template <class Work>
void side_by_side(int64_t count, int threads, const Work& work) {
  ThreadPool(threads).run_over(count, count, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) work(i);
  });
}

size_t trials_in(const std::vector<Evidence>& evidence) {
  size_t count = 0;
  for (const Evidence& each : evidence) count += each.samples.size();
  return count;
}

template <class Choose>
RelativeSpeed relative_speed_of(const std::vector<Evidence>& evidence,
                                const Choose& chosen_seconds) {
  RelativeSpeed speed{.worst = 1};
  for (const Evidence& each : evidence) {
    const double seconds = chosen_seconds(each);
    if (seconds == 0 || each.samples.size() < 2) continue;
    const double share = share_of_best(each, seconds);
    speed.mean += (share - speed.mean) / ++speed.searches;
    speed.worst = std::min(speed.worst, share);
  }
  return speed;
}

}  // namespace

double share_of_best(const Evidence& evidence, double seconds) {
  return std::ranges::min(evidence.samples, {}, &Sample::seconds).seconds / seconds;
}

double left_out_choice_seconds(const Evidence& evidence) {
  const std::vector<double>& predicted = evidence.predicted_seconds;
  if (predicted.empty()) return 0;
  return evidence.samples[std::ranges::min_element(predicted) - predicted.begin()].seconds;
}

std::vector<Fit> Fit::all_in(const Store& store, int threads,
                             const std::function<void(const Fit&)>& on_start,
                             bool by_architecture) {
  std::map<std::pair<std::string, std::string>, std::array<Fit, 2>> by_age;
  std::vector<Search> searches = store.searches();
  for (Search& search : searches) {
    if (by_architecture && search.subject.arch != 0)
      search.subject.device = text("sm_{}", search.subject.arch);
  }
  std::map<std::pair<std::string, std::string>, std::string> latest_source;
  for (const Search& search : searches)
    latest_source[{search.subject.family, search.subject.device}] = search.subject.templates;
  for (const Search& search : searches) {
    const Record& subject = search.subject;
    if (is_users(subject.family) &&
        subject.templates != latest_source[{subject.family, subject.device}])
      continue;
    by_age[{subject.family, subject.device}][is_current(subject) ? 0 : 1].add(
        subject, store.trials(search.id));
  }
  std::vector<Fit> fits;
  for (auto& [key, ages] : by_age) {
    Fit& fit = ages[ages[0].evidence_.empty() ? 1 : 0];
    fit.threads_ = threads;
    if (fit.evidence_.empty()) continue;
    // What the routes count has changed with their kernels, so their older trials would mislead.
    if (!fit.is_stale() && key.first != kRoutes) fit.older_ = std::move(ages[1].evidence_);
    if (on_start) on_start(fit);
    fits.emplace_back(std::move(fit)).predict_left_out();
  }
  return fits;
}

void Fit::add(const Record& subject, const std::vector<Trial>& trials) try {
  if (is_users(subject.family)) note_choices(trials);
  Features features;
  Evidence evidence =
      (subject.family == kRoutes ? route_evidence : kernel_evidence)(subject, trials, features);
  if (evidence.samples.empty()) return;
  evidence.hash = digest(text("{} {} {} {}", spelt(subject.problem), subject.call_size,
                              subject.workload, evidence.samples.front().seconds))
                      .substr(0, 8);
  features_.assign(features.names().begin(), features.names().end());
  if (std::ranges::count(problems_, subject.problem) == 0) problems_.push_back(subject.problem);
  evidence_.push_back(std::move(evidence));
} catch (const Failure&) {
  return;  // The family or the problem belongs to another version.
}

void Fit::note_choices(std::vector<Trial> trials) {
  constexpr size_t kChoicesOfASearch = 16;
  std::ranges::sort(trials, {}, &Trial::seconds);
  for (size_t kept = 0; const Trial& trial : trials) {
    if (trial.status > Status::kSlow) failures_.insert(trial.params);
    if (trial.status <= Status::kSlow && kept++ < kChoicesOfASearch) leaders_.insert(trial.params);
  }
}

CostModel Fit::model_of(const std::function<bool(const Evidence&)>& takes, int threads) const {
  CostModel model{features_};
  std::vector<const SampleGroup*> groups;
  size_t trials = 0;
  for (const Evidence& each : evidence_) {
    if (!takes(each)) continue;
    groups.push_back(&each.samples);
    model.searches.push_back(each.hash);
    trials += each.samples.size();
    for (const std::string& kind : each.kinds) {
      if (!model.has_seen(kind)) model.kinds.push_back(kind);
    }
  }
  std::vector<const SampleGroup*> older;
  for (const Evidence& each : older_) {
    if (takes(each)) older.push_back(&each.samples);
  }
  std::vector<SampleGroup> marked;
  if (!older.empty()) {
    marked = marked_by_age(groups, older);
    groups.clear();
    for (const SampleGroup& group : marked) groups.push_back(&group);
  }
  // Unlike trees, networks run wild beyond what they have seen. A route's cost must hold for any
  // size of product, while a kernel's networks only choose among the trees' favourites.
  if (trials >= kTrialsForNetworks && evidence_.front().subject.family != kRoutes)
    model.networks.resize(kNetworks);
  side_by_side(std::ssize(model.networks) + 1, threads, [&](int64_t learner) {
    if (learner == 0) {
      model.trees = boost_trees(groups);
    } else {
      model.networks[learner - 1] = train_network(groups, learner);
    }
  });
  if (!older.empty()) remove_age_mark(model);
  return model;
}

void Fit::predict_left_out() {
  const int64_t folds = std::min(kFolds, std::ssize(problems_));
  if (folds < 2) return;
  const auto fold_of = [&](const Evidence& each) {
    const auto found = std::ranges::find(problems_, each.subject.problem);
    return found == problems_.end() ? -1 : (found - problems_.begin()) % folds;
  };
  const int threads_each = std::max(1, threads_ / static_cast<int>(folds));
  side_by_side(folds, threads_, [&](int64_t fold) {
    const CostModel model =
        model_of([&](const Evidence& each) { return fold_of(each) != fold; }, threads_each);
    for (Evidence& each : evidence_) {
      if (fold_of(each) == fold) each.predicted_seconds = predictions(model, each.samples);
    }
  });
}

size_t Fit::trials() const { return trials_in(evidence_); }

size_t Fit::older_trials() const { return trials_in(older_); }

bool Fit::is_stale() const { return !is_current(evidence_.front().subject); }

RelativeSpeed Fit::model_speed() const {
  return relative_speed_of(evidence_, left_out_choice_seconds);
}

RelativeSpeed Fit::rule_speed() const {
  return relative_speed_of(evidence_, [](const Evidence& each) { return each.rule_seconds; });
}

std::string Fit::basis() const { return text("{} trials of {} problems", trials(), problems()); }

Record Fit::record() const {
  CostModel model = model_of([](const Evidence& /*each*/) { return true; }, threads_);
  model.basis = basis();
  std::ranges::set_difference(leaders_, failures_, std::back_inserter(model.choices));
  return record_of(model, evidence_.front().subject);
}

}  // namespace smmforge
