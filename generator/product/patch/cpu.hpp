// A whole block-sparse product on a CPU. It needs no packing and no list of products: for each
// block of C it matches a row of A with a column of B, and gives those to the stack kernel.
#pragma once

#include <algorithm>

#include "generator/product/patch/family.hpp"

namespace smmforge::patch {

// Compressed rows, with rising keys.
struct Compressed {
  const int* starts;
  const int* keys;
  const int* offsets;
};

// Calls visit(left, right) with the positions of each key that both rows have.
template <class Visit>
void each_match(const Compressed& a, int row, const Compressed& b, int col, const Visit& visit) {
  const int* left = a.keys + a.starts[row];
  const int* right = b.keys + b.starts[col];
  const int* const left_end = a.keys + a.starts[row + 1];
  const int* const right_end = b.keys + b.starts[col + 1];
  // The next key is mostly near, but may be far down a long row.
  const auto skip = [](const int* from, const int* end, int key) {
    return end - from > 8 && from[8] < key ? std::lower_bound(from, end, key) : from + 1;
  };
  while (left != left_end && right != right_end) {
    if (*left < *right) {
      left = skip(left, left_end, *right);
    } else if (*right < *left) {
      right = skip(right, right_end, *left);
    } else {
      visit(static_cast<int>(left++ - a.keys), static_cast<int>(right++ - b.keys));
    }
  }
}

struct CpuArguments {
  Compressed a_rows;
  Compressed b_cols;
  Compressed c_rows;
  const int* row_sizes;
  const int* col_sizes;
  const int* depth_sizes;
  int rows;
  double flops;
  const float* a_norms;  // null without a filter
  const float* b_norms;
  const double* limits;  // for each block of A
  const void* a;
  const void* b;
  void* c;
  kernel::patch::Scaling scaling;
};

void cpu_product(Type type, const Config& config, Isa isa, const CpuArguments& args,
                 ThreadPool& pool);

}  // namespace smmforge::patch
