// Holds the state of the search for one record. Each result goes to the store at once.
#pragma once

#include <map>

#include "runtime/core/params/catalogue.hpp"
#include "tuning/search/strategy.hpp"
#include "tuning/store/store.hpp"
#include "tuning/workers/services.hpp"

namespace smmforge {

class PartSearch {
 public:
  // Takes up the stored trials, which count towards `most_trials`.
  PartSearch(Store& store, const Catalogue& catalogue, const Machine& machine,
             const Problem& problem, const StudyPart& part, StrategyKind kind, size_t most_trials,
             uint64_t seed = 1);

  // Returns nothing once the search is exhausted.
  std::optional<Config> propose();
  void hear(const Config& config, const Reply& reply);

  // Completes a kTrial request.
  Request with_best(Request request) const;

  // Returns the incumbent, the heuristic's choice and the fastest others, as far as they gave right
  // answers. It returns none if the stored record is already the outcome.
  std::vector<Config> finalists() const;

  // Estimates how long it takes to time the finalists.
  double finals_seconds() const;

  // Stores the winner of this timing of the finalists and any before it. Trials alone choose no
  // challenger: they were timed at different moments, and the least of many noisy times looks like
  // a gain. Where timings contradict each other, the record claims only the gain that all show.
  void conclude(const Reply& finals);

  // If the timings contradict each other, the search is not finished until the finals have been
  // timed kMostTimings times.
  bool has_contradiction() const { return has_contradiction_; }

  size_t trials() const { return trials_; }
  size_t space() const { return space_; }
  bool exhausted() const { return exhausted_ && out_ == 0; }
  bool tuned_before() const { return tuned_before_ && !news_; }
  bool has_right_trial() const { return !right_.empty(); }
  const std::optional<Record>& result() const { return result_; }

  // Returns the gain over the heuristic, or 0 while that is not known.
  double gain() const;

  // Spells the configuration of the fastest trial so far. It is empty if there is none.
  std::string leader() const;

 private:
  double seconds_of(const Config& config) const;
  bool leads_in_all_timings(const Config& config) const;  // It must clearly beat the incumbent.
  Record described(const Config& config) const;

  Store& store_;
  const Machine& machine_;
  Problem problem_;
  const StudyPart& part_;
  Config heuristic_;
  Config incumbent_;
  Search search_;
  std::unique_ptr<Strategy> strategy_;
  size_t most_trials_;
  size_t space_ = 0;
  size_t trials_ = 0;
  size_t out_ = 0;
  bool exhausted_ = false;
  bool tuned_before_ = false;
  bool news_ = false;
  std::multimap<double, Config> right_;  // The key is the time.
  Reply best_;                           // It is the best of this run only.
  std::map<Config, std::vector<double>> finals_;
  int final_timings_ = 0;
  bool has_contradiction_ = false;
  std::optional<Record> result_;
};

}  // namespace smmforge
