// The result that a stack must give, from plain loops in double precision. It shares no code with
// any back end.
#pragma once

#include <map>

#include "tuning/workloads/array.hpp"
#include "tuning/workloads/stack.hpp"

namespace smmforge {

class StackReference {
 public:
  // `c` is C before the call. It must outlive this object.
  StackReference(const Stack& stack, std::complex<double> alpha, const Array& a, const Array& b,
                 const Array& c);

  // See Workload::error.
  double error(const Array& result) const;

 private:
  Type type_;
  const Array& before_;
  std::map<int32_t, std::vector<double>> blocks_;  // by offset; two doubles for a complex element
};

}  // namespace smmforge
