// The result that a stack must give, from plain loops in double precision. It shares no code with
// any back end.
#pragma once

#include "tuning/workloads/compare.hpp"
#include "tuning/workloads/stack.hpp"

namespace smmforge {

class StackReference {
 public:
  // `c` is C before the call.
  StackReference(const Stack& stack, std::complex<double> alpha, const Array& a, const Array& b,
                 const Array& c);

  // See Workload::error.
  double error(const Array& result) const;

 private:
  Type type_;
  Array expected_;
  std::vector<std::pair<int64_t, int64_t>> gaps_;  // the reals that no entry may change
};

}  // namespace smmforge
