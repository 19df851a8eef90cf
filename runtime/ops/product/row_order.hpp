// Finds an order of block rows in which consecutive rows have many of the same columns.
//
// The rows of a panel share what a patch loads only where they do. Atoms that are close in space
// have such rows, but a program may number its atoms in any way.
#pragma once

#include "runtime/ops/blocks/pattern.hpp"

namespace smmforge::ops::product {

struct RowOrder {
  static size_t bytes() { return 0; }

  std::vector<int> rows;
  double neighbour_share = 0;  // This share of the blocks have their column in the next row too.
};

// The pattern must be square, since a row's columns name the rows that may follow it. The order has
// no rows if the pattern looks random. It waits for the stream.
std::shared_ptr<const RowOrder> order_rows(const Queue& queue, const Pattern& pattern);

}  // namespace smmforge::ops::product
