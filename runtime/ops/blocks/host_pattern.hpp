// Which blocks a matrix has and where they are, in host memory.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace smmforge::ops {

// Compressed rows. Everything counts from 0.
struct HostPattern {
  std::vector<int> row_sizes;
  std::vector<int> col_sizes;
  std::vector<int> starts = {0};
  std::vector<int> columns = {};
  std::vector<int64_t> offsets = {};  // in elements; without them the blocks lie side by side
  int64_t length = 0;                 // the elements that a buffer of its values needs

  // A caller's arrays, which count from `base`.
  struct Arrays {
    int64_t rows;
    int64_t cols;
    const int32_t* row_sizes;
    const int32_t* col_sizes;
    const int32_t* row_starts;
    const int32_t* columns;  // in any order within a row
    const int32_t* offsets = nullptr;
    const int64_t* wide_offsets = nullptr;
    int base = 0;
  };

  // Sorts each row and sets the length. Refuses arrays that are not well formed, by `name`.
  static HostPattern checked(const Arrays& given, const char* name);

  bool operator==(const HostPattern&) const = default;

  int rows() const { return static_cast<int>(row_sizes.size()); }
  int cols() const { return static_cast<int>(col_sizes.size()); }
  int count() const { return static_cast<int>(columns.size()); }
  int block_length(int row, int at) const { return row_sizes[row] * col_sizes[columns[at]]; }

  // Calls visit(row, position) for each block.
  template <class Visit>
  void each_block(const Visit& visit) const {
    for (int row = 0; row < rows(); ++row) {
      for (int at = starts[row]; at < starts[row + 1]; ++at) visit(row, at);
    }
  }

  // Gives the blocks offsets, side by side in their order.
  void pack();
  bool is_packed() const;
};

// Refuses sizes that are negative or past the limits, by `name`.
std::vector<int> checked_sizes(const int32_t* sizes, int64_t count, const std::string& name);

// Refuses blocks that overlap, for a pattern whose values are written.
void check_disjoint(const HostPattern& pattern, const char* name);

}  // namespace smmforge::ops
