// How the functors of this folder reach a dense matrix. Whether it is real or complex is known only
// at launch, so that one kernel serves them all.
#pragma once

#include "common/items.cuh"

namespace smmforge::kernel::dense {

struct View {
  double* data = nullptr;
  Index down = 0;    // doubles from one row to the next
  Index across = 0;  // doubles from one column to the next
  bool is_complex = false;
  bool conjugated = false;  // when it is read

  SMMFORGE_INLINE c128 get(Index row, Index col) const {
    const double* at = data + row * down + col * across;
    if (!is_complex) return {at[0], 0};
    return {at[0], conjugated ? -at[1] : at[1]};
  }

  SMMFORGE_INLINE void set(Index row, Index col, c128 value) const {
    double* at = data + row * down + col * across;
    at[0] = value.re;
    if (is_complex) at[1] = value.im;
  }
};

// An item is a strip of one column, and has a warp.
struct Strips {
  static constexpr int kLength = 512;
  int rows = 0;

  // Calls visit(row, column) for this lane's elements.
  SMMFORGE_INLINE void each(Index item, auto lanes, auto visit) const {
    const int in_column = ceil_div(rows, kLength);
    const int col = static_cast<int>(item / in_column);
    const int first = static_cast<int>(item % in_column) * kLength;
    const int end = smaller(first + kLength, rows);
    for (int row = first + lanes.index; row < end; row += lanes.count) visit(row, col);
  }
};

}  // namespace smmforge::kernel::dense
