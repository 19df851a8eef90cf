// The pass that finds which products there are, and so the pattern of C.
#pragma once

#include "runtime/ops/product/route.hpp"

namespace smmforge::ops::product {

class SymbolicProduct {
 public:
  // The weights follow the listings `a` and `b`, and are null without a filter. With `kept`, only
  // the products that have a place in that pattern count. A count that passes `most_elements`
  // may be cut short, and is then good for nothing but a refusal. It waits for the stream.
  SymbolicProduct(const Queue& queue, const Factors& factors, Symmetry symmetry,
                  const SharedPattern& kept, const double* a_weights = nullptr,
                  const double* b_weights = nullptr, double most_elements = 0);

  // These are known before any memory goes to the pattern.
  const Work& work() const { return uniter_.summary().totals; }
  int64_t elements() const { return uniter_.summary().tally.length; }

  // The kept pattern, or the blocks that get a product and those of `joined`.
  SharedPattern result(const SharedPattern& joined = nullptr) &&;

 private:
  Queue queue_;
  Frame frame_;
  SharedPattern kept_;
  Uniter uniter_;
};

// Refuses a C whose blocks are not those of A's rows and B's columns.
void check_result(const Factors& factors, const Frame& c);

}  // namespace smmforge::ops::product
