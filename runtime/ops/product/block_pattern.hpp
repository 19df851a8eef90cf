// Which blocks a matrix has, and where they are.
#pragma once

#include <cstdint>
#include <vector>

#include "generator/product/patch/cpu.hpp"
#include "smmforge.h"

namespace smmforge::plan {

// Compressed rows in host memory. Everything counts from 0, and each row's keys rise.
struct BlockPattern {
  std::vector<int> row_sizes;
  std::vector<int> col_sizes;
  std::vector<int> starts = {0};
  std::vector<int> keys = {};
  std::vector<int> offsets = {};
  int64_t length = 0;  // the elements that a buffer of its values needs

  int rows() const { return static_cast<int>(row_sizes.size()); }
  int cols() const { return static_cast<int>(col_sizes.size()); }
  int count() const { return static_cast<int>(keys.size()); }
  patch::Compressed view() const { return {starts.data(), keys.data(), offsets.data()}; }

  // Calls visit(row, position) for each block.
  template <class Visit>
  void each_block(const Visit& visit) const {
    for (int row = 0; row < rows(); ++row) {
      for (int at = starts[row]; at < starts[row + 1]; ++at) visit(row, at);
    }
  }

  std::vector<int> block_rows() const;
  std::vector<int> block_lengths() const;

  // The share of the blocks whose next one in the row is present too.
  double neighbour_share() const;

  // The same blocks, listed by columns. Their values stay as they are.
  BlockPattern transposed() const;

  // Lays the blocks side by side in their order.
  void pack(const char* name);
};

// Refuses a pattern that is not well formed. `name` is for messages.
BlockPattern read_pattern(const smmforge_block_pattern& given, int base, const char* name);

// Each refuses, with the cause.
void check_fit(const BlockPattern& a, const BlockPattern& b);
void check_result(const BlockPattern& a, const BlockPattern& b, const BlockPattern& c);
void check_length(double elements, const char* name);

// Of A times B, where every product has a place in C.
struct Work {
  double products = 0;
  double multiply_adds = 0;
};
Work work_of(const BlockPattern& a_cols, const BlockPattern& b);

}  // namespace smmforge::plan
