// DBCSR's filter: a product is skipped if the squared norms of its blocks multiply to less than
// (threshold / the blocks in that row of A) squared.
#pragma once

#include "runtime/ops/product/route.hpp"

namespace smmforge::plan {

class Filter {
 public:
  using Weights = kernel::chores::Weights;

  // The weights follow the order of these two listings of the operands, by rows or by columns.
  Filter(const Request& request, const BlockPattern& a, const BlockPattern& b, Route& route);

  bool is_on() const { return limits_ != nullptr; }

  // Queues the norms of A and of B. Without a filter they are null.
  std::array<Weights, 2> weigh(const Run& run) const;

 private:
  struct Operand {
    const int* offsets;
    const int* lengths;
    int count;
    size_t norms;  // in the workspace
  };

  Type type_;
  std::array<Operand, 2> operands_{};
  const double* limits_ = nullptr;
};

}  // namespace smmforge::plan
