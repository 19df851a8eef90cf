// Fits cost models to a database's trials, and judges each on problems that were left out of its
// fit.
#pragma once

#include <functional>
#include <set>

#include "generator/core/cost_model.hpp"
#include "runtime/core/settings.hpp"
#include "tuning/fit/samples.hpp"
#include "tuning/store/store.hpp"

namespace smmforge {

// Holds the trials of one search that gave a time.
struct Evidence {
  Record subject;
  std::vector<std::string> kinds;
  SampleGroup samples;
  std::string hash = {};    // It covers the search and its first trial, so adding trials keeps it.
  double rule_seconds = 0;  // This is the time of the rule's choice, if that was tried.

  // A fit without this problem predicts these times for the samples. Unless the samples have
  // estimates, the times are scaled to their geometric mean. It is empty if there was no other
  // problem.
  std::vector<double> predicted_seconds = {};
};

// Summarises, over many searches, the speed of the chosen trial divided by that of the best trial.
// A perfect choice has 1.
struct RelativeSpeed {
  int searches = 0;
  double mean = 0;
  double worst = 0;
};

// Returns the share of the best trial's speed that a trial of so many seconds has.
double share_of_best(const Evidence& evidence, double seconds);

// Returns the time of the trial that the fit without this problem would choose, or 0 if there was
// no such fit.
double left_out_choice_seconds(const Evidence& evidence);

// A fit is for one family, or for the routes, on one device or one architecture.
class Fit {
 public:
  // Where a family has trials of today's templates, only those are its evidence, though a built-in
  // kernel's model learns from the older ones too. For a user's kernel, the source of its latest
  // search counts as today's. With `by_architecture`, GPUs of one architecture count as one device,
  // which is named after it.
  static std::vector<Fit> all_in(const Store& store,
                                 int threads = Settings::from_environment().threads,
                                 const std::function<void(const Fit&)>& on_start = nullptr,
                                 bool by_architecture = false);

  const std::vector<Evidence>& evidence() const { return evidence_; }
  const std::vector<std::string>& features() const { return features_; }
  size_t trials() const;
  size_t older_trials() const;
  size_t problems() const { return problems_.size(); }
  std::string basis() const;  // CostModel explains this text.
  bool is_stale() const;

  RelativeSpeed model_speed() const;
  RelativeSpeed rule_speed() const;

  // Returns the model that is fitted to all the evidence.
  Record record() const;

 private:
  void add(const Record& subject, const std::vector<Trial>& trials);
  void note_choices(std::vector<Trial> trials);
  void predict_left_out();
  CostModel model_of(const std::function<bool(const Evidence&)>& takes, int threads) const;

  int threads_ = 1;
  std::vector<std::string> features_;
  std::vector<Named> problems_;
  std::vector<Evidence> evidence_;
  std::vector<Evidence> older_;
  std::set<std::string> leaders_;  // These were among the fastest of a search of a user's kernel.
  std::set<std::string> failures_;
};

}  // namespace smmforge
