#include "tuning/data/product_recipe.hpp"

#include <cmath>
#include <numeric>

#include "runtime/ops/product/plan.hpp"
#include "tuning/data/array.hpp"

namespace smmforge {

BlockPattern ProductRecipe::pattern(int which) const {
  BlockPattern made{
      which == 1 ? depth_sizes : row_sizes, which == 0 ? depth_sizes : col_sizes, {0}};
  const double fill = fills.at(which);
  const int64_t cols = std::ssize(made.col_sizes);
  uint64_t draws = 0;
  // The gaps between blocks are drawn, so that the time does not grow with the dense size.
  const auto gap = [&] {
    const double uniform = static_cast<double>(random_at(which + 1, draws++) >> 11 | 1) * 0x1p-53;
    return static_cast<int64_t>(fill > 0 ? std::min(std::log(uniform) / std::log1p(-fill), 1e9)
                                         : 1e9);
  };
  for (int64_t row = 0; row < std::ssize(made.row_sizes); ++row) {
    const int64_t end = band == 0 ? cols : std::min(cols, row + band);
    for (int64_t col = (band == 0 ? 0 : std::max<int64_t>(row - band + 1, 0)) + gap(); col < end;
         col += 1 + gap()) {
      made.columns.push_back(static_cast<int>(col));
    }
    made.row_starts.push_back(static_cast<int>(made.columns.size()));
  }
  pack_blocks(made);
  return made;
}

double ProductRecipe::flops() const {
  return multiply_add_flops(type) * side_of(row_sizes) * side_of(col_sizes) * side_of(depth_sizes) *
         fills[0] * fills[1] * (keeps_c ? fills[2] : 1);
}

double side_of(const std::vector<int>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 0.0);
}

std::vector<int> repeated(const std::vector<int>& sizes, size_t count) {
  std::vector<int> all(count);
  for (size_t i = 0; i < count; ++i) all[i] = sizes.at(i % sizes.size());
  return all;
}

int64_t pack_blocks(BlockPattern& pattern) {
  int64_t length = 0;
  pattern.offsets.clear();
  for (size_t row = 0; row < pattern.row_sizes.size(); ++row) {
    for (int at = pattern.row_starts[row]; at < pattern.row_starts[row + 1]; ++at) {
      pattern.offsets.push_back(static_cast<int>(length));
      length += int64_t{pattern.row_sizes[row]} * pattern.col_sizes[pattern.columns[at]];
    }
  }
  ops::check_length(static_cast<double>(length), "a matrix");
  return length;
}

ops::HostPattern host_pattern_of(const BlockPattern& pattern) {
  return ops::HostPattern::checked({.rows = std::ssize(pattern.row_sizes),
                                    .cols = std::ssize(pattern.col_sizes),
                                    .row_sizes = pattern.row_sizes.data(),
                                    .col_sizes = pattern.col_sizes.data(),
                                    .row_starts = pattern.row_starts.data(),
                                    .columns = pattern.columns.data()},
                                   "a matrix");
}

}  // namespace smmforge
