// Compares our results with the host's, for SMMFORGE_VERIFY.
#pragma once

#include <array>
#include <cmath>
#include <map>

#include "runtime/dropin/cp2k/sparse/host_matrix.hpp"

namespace smmforge::cp2k {

struct Comparison {
  double largest_difference = 0;
  double largest_element = 0;

  // A block that one side lacks counts as zeros there.
  void add(const Shape& shape, const Blocks& ours, const Blocks& theirs) {
    std::map<std::pair<int, int>, std::array<const double*, 2>> pairs;
    for (const Block& block : ours) pairs[{block.row, block.col}][0] = block.values;
    for (const Block& block : theirs) pairs[{block.row, block.col}][1] = block.values;
    for (const auto& [place, values] : pairs) {
      for (int64_t i = 0; i < shape.length(Block{place.first, place.second}); ++i)
        add(values[0] != nullptr ? values[0][i] : 0, values[1] != nullptr ? values[1][i] : 0);
    }
  }

  void add(double ours, double theirs) {
    if (ours == theirs || (std::isnan(ours) && std::isnan(theirs))) return;
    const double apart = std::abs(ours - theirs);
    largest_difference = std::max(largest_difference, std::isnan(apart) ? INFINITY : apart);
    largest_element = std::max(largest_element, std::abs(theirs));
  }
};

}  // namespace smmforge::cp2k
