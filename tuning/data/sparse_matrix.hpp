// A sparse matrix in host memory, and the synthetic ones of docs/hll.md.
#pragma once

#include "runtime/ops/hll/matrix.hpp"
#include "tuning/data/array.hpp"

namespace smmforge {

// Indices count from 0. Entries may come in any order, and duplicates add up.
struct SparseMatrix {
  std::string name = {};
  int rows = 0;
  int cols = 0;
  bool complex = false;
  std::vector<int32_t> row_indices = {};
  std::vector<int32_t> col_indices = {};
  std::vector<std::complex<double>> values = {};

  void add(int row, int col, std::complex<double> value) {
    row_indices.push_back(row);
    col_indices.push_back(col);
    values.push_back(value);
  }

  int64_t count() const { return std::ssize(values); }

  // Refuses a real type for a complex matrix.
  Array values_as(Type type) const;

  // Points into this object and `converted`, which is from values_as.
  ops::CooEntries view(Type type, const Array& converted) const;
};

inline constexpr std::array<std::string_view, 3> kMatrixPatterns{"7-point", "27-point",
                                                                 "irregular"};

// A row for each point of the grid, sorted, with random values. The irregular one has row lengths
// that fall off as a power, columns near the diagonal, and one row with a tenth of all columns.
SparseMatrix synthetic_matrix(std::array<int, 3> grid, std::string_view pattern, bool complex);

}  // namespace smmforge
