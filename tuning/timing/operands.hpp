// A workload's arrays in a runner's memory.
#pragma once

#include "tuning/timing/runner.hpp"

namespace smmforge {

struct Release {
  const Runner* runner;
  void operator()(void* pointer) const {
    quietly([&] { runner->release(pointer); });
  }
};
using Allocation = std::unique_ptr<void, Release>;

class Operands {
 public:
  Operands(const Runner& runner, const Workload& workload);

  // Adds copies for repetitions to rotate through, so that they do not find their data in a cache.
  void replicate();

  int copies() const { return static_cast<int>(sets_.size()); }
  Pointers at(int repetition) const { return sets_[repetition % sets_.size()]; }

  // These act on the first copy. Each read overwrites the last.
  void reset_outputs();
  std::span<const Array> read_outputs() const;

 private:
  void* allocate(size_t bytes);

  const Runner& runner_;
  const Workload& workload_;
  std::vector<Allocation> allocations_;
  std::vector<std::vector<void*>> sets_;
  std::vector<size_t> outputs_;
  std::vector<void*> pristine_;
  mutable std::vector<Array> read_;
};

// It compiles nothing until it is called. The device and the workload must outlive it. `seconds`
// gets the time of the last run with its copies.
DefaultRun default_run(const Settings& settings, const Device& device, const Workload& workload,
                       double* seconds = nullptr);

// For a workload that cannot be repeated: the median time of some calls, each on fresh outputs.
double seconds_after_resets(Runner& runner, const Workload& workload, Operands& operands);

}  // namespace smmforge
