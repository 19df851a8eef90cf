// Spends a budget of time on studies, in worker processes.
#pragma once

#include <deque>

#include "tuning/search/part_search.hpp"

namespace smmforge {

struct TuneOptions {
  StrategyKind strategy = StrategyKind::kGuided;
  Clock::time_point end = Clock::time_point::max();
  size_t most_trials = SIZE_MAX;  // This limits each study.
  double patience = 30;           // One compile or trial may take so many seconds.
  int compilers = 1;              // So many processes compile for a GPU.
  uint64_t seed = 1;              // It decides the random choices of the strategy.
};

class TuneObserver {
 public:
  virtual ~TuneObserver() = default;

  // The tuner calls this often, and stops if it returns false. The current study then keeps its
  // trials, but has no winner.
  virtual bool on_progress(size_t study, const std::deque<PartSearch>& parts) = 0;

  // `fault` says why the study's workloads could not be made or its finalists timed, if so.
  virtual void on_done(size_t study, const std::deque<PartSearch>& parts,
                       const std::string& fault) = 0;
};

// The calling process must be as Worker demands.
void tune(const std::vector<Study>& studies, const Settings& settings, const Machine& machine,
          const TuneOptions& options, Store& store, TuneObserver& observer);

}  // namespace smmforge
