// Cost models from a database's trials, each judged on problems that were left out of its fit.
#pragma once

#include <functional>

#include "generator/core/cost_model.hpp"
#include "tuning/fit/samples.hpp"
#include "tuning/store/store.hpp"

namespace smmforge {

// The trials of one search that gave a time.
struct Evidence {
  Record subject;
  std::vector<std::string> kinds;
  SampleGroup samples;
  double rule_seconds = 0;  // of the family's rule, if that was tried

  // For each sample, by a fit without this problem. Unless they have estimates, it is scaled to the
  // samples' geometric mean. Empty if there was no other problem.
  std::vector<double> predicted_seconds = {};
};

// The speed of a choice among a search's trials, over that of the best of them.
struct Regret {
  int searches = 0;
  double mean = 0;
  double worst = 0;
};

// For one family, or the routes, on one device.
class Fit {
 public:
  // Where a family has trials of today's templates, its older ones are left out.
  static std::vector<Fit> all_in(const Store& store);

  const std::vector<Evidence>& evidence() const { return evidence_; }
  size_t trials() const;
  size_t problems() const { return problems_.size(); }
  bool is_stale() const;

  Regret model_regret() const;
  Regret rule_regret() const;

  // Fitted to all the evidence.
  Record record() const;

 private:
  void add(const Record& subject, const std::vector<Trial>& trials);
  void predict_left_out();
  CostModel model_of(const std::function<bool(const Evidence&)>& takes) const;

  std::vector<std::string> features_;
  std::vector<Named> problems_;
  std::vector<Evidence> evidence_;
};

}  // namespace smmforge
