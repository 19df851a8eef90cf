// A product as stacks, sorted by C, for the stack kernel with ordered sums.
#pragma once

#include "generator/smm/family.hpp"
#include "runtime/ops/product/joiner.hpp"
#include "runtime/ops/product/plan.hpp"

namespace smmforge::plan {

// Matches A's rows with B's columns, for each block of C.
class StackDraft {
 public:
  StackDraft(const Request& request, const Joiner& joiner, const Result& c);

  Work count_work() const;
  std::unique_ptr<Route> finish(const DeviceInfo& device);

 private:
  const Request& request_;
  const Joiner& joiner_;
  const Result& c_;
  BlockPattern b_cols_;
  Storage scratch_;
  join::Arguments args_{};
};

// Roughly, summed over the multiprocessors, and without the traffic that any route has.
double stack_cycles(const Request& request, const Plan& plan, const DeviceInfo& device);

// A stack for each shape if they are few, and otherwise one mixed stack.
std::vector<smm::Shape> stack_shapes(const std::vector<int>& row_sizes,
                                     const std::vector<int>& col_sizes,
                                     const std::vector<int>& depth_sizes, Type type);

}  // namespace smmforge::plan
