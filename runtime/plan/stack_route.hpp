// A product as one stack, sorted by C, for the stack kernel with ordered sums.
#pragma once

#include "runtime/plan/joiner.hpp"
#include "runtime/plan/plan.hpp"

namespace smmforge::plan {

// Counts the products of each block of C. A route can then be made of them.
class StackDraft {
 public:
  StackDraft(const Request& request, const Joiner& joiner, const Result& c);

  const Work& work() const { return work_; }
  std::unique_ptr<Route> finish() const;

 private:
  const Request& request_;
  const Joiner& joiner_;
  const Result& c_;
  BlockPattern b_cols_;
  Storage scratch_;
  join::Arguments args_{};
  Work work_;
};

// Roughly, summed over the multiprocessors, and without the traffic of C.
double stack_cycles(const Request& request, const Plan& plan, const DeviceInfo& device);

// The stack kernel that the route would use.
Problem stack_problem(const BlockPattern& a, const BlockPattern& b, Type type, bool filtered);

}  // namespace smmforge::plan
