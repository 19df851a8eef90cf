// The stacks that a plan lists, sorted by C, for the stack kernel with ordered sums.
#pragma once

#include "generator/smm/family.hpp"

namespace smmforge::ops::product {

// A stack for each shape if they are few, and otherwise one mixed stack.
std::vector<smm::Shape> stack_shapes(const std::vector<int>& row_sizes,
                                     const std::vector<int>& col_sizes,
                                     const std::vector<int>& depth_sizes, Type type);

}  // namespace smmforge::ops::product
