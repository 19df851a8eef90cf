// What the host and the kernels on a hacked-ELLPACK matrix agree on.
#pragma once

#include "coo/arguments.cuh"

namespace smmforge::kernel::hll {

// A second copy of the entries, with no padding: the heads of all rows, and then their tails.
struct Packed {
  int* head_starts;  // for each row, and one more; null if there is no such copy
  int* columns;
  void* values;
};

// Entry t of row r is in slot hack_offsets[r / hack_size] + t * hack_size + r % hack_size. Its
// column counts from 1.
struct Matrix {
  int* lengths;
  int* hack_offsets;
  int* starts;
  int* diagonals;
  int* columns;
  void* values;
  int* piece_starts;  // for each row; null if no row is longer than `head`
  int* piece_rows;
  int rows;
  int hack_size;
  int longest_row;
  int head;
  int pieces;
  Packed packed;

  SMMFORGE_INLINE int lanes_to_fill() const { return longest_row > 8 ? 4 : 1; }

  SMMFORGE_INLINE int first_slot(int row) const {
    return hack_offsets[row / hack_size] + row % hack_size;
  }

  SMMFORGE_INLINE int packed_place(int row, int t) const {
    const int heads_before = packed.head_starts[row];
    return t < head ? heads_before + t
                    : packed.head_starts[rows] + (starts[row] - heads_before) + (t - head);
  }
};

// The u-th entry of the matrix, row after row, is made of the input's entries order[firsts[u]] up
// to order[firsts[u + 1]]. Where these are null it is the input's u-th.
struct Input {
  const int* columns;  // null to leave the pattern as it is
  const void* values;
  const int* order;
  const int* firsts;
  int index_base;
  int adds;  // else the last duplicate counts
};

// Of a dense matrix, in elements.
struct Strides {
  Index down;
  Index across;
};

// The functions for one contiguous vector ignore the strides.
struct Arguments {
  Matrix matrix;
  Input input;
  const void* x;
  void* y;
  void* piece_sums;  // `columns` for each piece
  double alpha[2];
  double beta[2];
  int columns;
  Strides x_strides;
  Strides y_strides;

  // With an alpha of 0 the matrix and x are not read.
  SMMFORGE_INLINE bool reads_operands() const { return alpha[0] != 0 || alpha[1] != 0; }
  SMMFORGE_INLINE int terms_in(int row) const { return reads_operands() ? matrix.lengths[row] : 0; }
};

// One entry of the matrix from the input. Returns its place there.
template <class T>
SMMFORGE_INLINE int read_entry(const Input& input, int entry, T& value) {
  const T* values = static_cast<const T*>(input.values);
  if (input.order == nullptr) {
    value = values[entry];
    return entry;
  }
  const int end = input.firsts[entry + 1];
  int next = input.adds != 0 ? input.firsts[entry] : end - 1;
  value = values[input.order[next]];
  while (++next < end) value = value + values[input.order[next]];
  return input.order[end - 1];
}

}  // namespace smmforge::kernel::hll
