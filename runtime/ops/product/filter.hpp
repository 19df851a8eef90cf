// DBCSR's filter: a product is skipped if the Frobenius norms of its blocks multiply to less than
// the threshold over the number of blocks in that row of A.
#pragma once

#include "runtime/ops/product/route.hpp"

namespace smmforge::ops {

struct Filter {
  double threshold = 0;  // DBCSR's filter_eps; 0 for none
  // Decides in squared floats, as DBCSR does, and so underflows and overflows where it does.
  bool in_floats = false;
  // May also do products that the rule skips, within the pattern that the rule gives.
  bool loose = false;
  // Whether blocks of C that end up under the threshold are dropped, unless the pattern is kept.
  bool drops = true;
  // For each block row of A, the blocks that share the threshold, where A is a part of a larger
  // matrix. By default they are A's own.
  std::span<const int> row_counts = {};
};

// Refuses one that is negative or not finite.
void check_threshold(double threshold);

namespace product {

// Each writes a weight for each block of the listing, from the norms of the stored ones.
void weigh_left(const Queue& queue, const Listing& a, const double* norms, const Filter& filter,
                double* weights);
void weigh_right(const Queue& queue, const Listing& b, const double* norms, const Filter& filter,
                 double alpha, double* weights);

}  // namespace product
}  // namespace smmforge::ops
