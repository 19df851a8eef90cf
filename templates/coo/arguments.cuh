// What the host and the kernels that put coordinate entries into rows agree on.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::coo {

// Sorts as an entry's column, and then as its place in the input.
using Key = unsigned long long;

// Starts as zeros. Places in the input count from 1 here.
struct Summary {
  int out_of_range;  // the last such entry
  int duplicate;     // the last entry whose position occurs before
  int unsorted;      // not 0 unless rows and columns rise strictly
  int longest_row;
  int entries;
  int widths;  // the sum over the hacks
  int pieces;
};

// Each step says which of these it uses.
struct Arguments {
  const int* row_indices;
  const int* col_indices;
  Summary* summary;
  int* lengths;       // of each row
  const int* starts;  // the prefix sums of `lengths`, as they were when the entries were scattered
  const Key* keys;    // row after row
  Key* new_keys;
  int* key_rows;
  int* numbers;
  int* order;
  int* firsts;
  int count;
  int rows;
  int cols;
  int index_base;
  int size;  // of a sorted run, a hack or a row's head
};

inline constexpr int kThreads = 256;
inline constexpr int kCountedEach = 4;
inline constexpr int kFirstRun = 64;

// What a row has beyond its head is multiplied in pieces of this length.
inline constexpr int kPiece = 512;

}  // namespace smmforge::kernel::coo
