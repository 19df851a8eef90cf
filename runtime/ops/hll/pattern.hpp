// Where the entries of a coordinate matrix go in hacked-ELLPACK storage.
#pragma once

#include "generator/hll/family.hpp"
#include "runtime/backends/backend.hpp"

namespace smmforge::hll {

// In the back end's memory.
struct Coordinates {
  const int* row_indices;
  const int* col_indices;
  int count;
  int rows;
  int cols;
  int index_base;
  int hack_size;

  int hacks() const { return static_cast<int>(kernel::ceil_div<int64_t>(rows, hack_size)); }
};

// The arrays are those of kernel::hll::Matrix and Input. If the summary has an entry out of range,
// nothing else is set. If its widths overflow, the hack offsets are wrong.
struct Pattern {
  kernel::coo::Summary summary{};
  Buffer lengths;
  Buffer starts;
  Buffer hack_offsets;
  Buffer order;
  Buffer firsts;
  Buffer piece_starts;
  Buffer piece_rows;
  Buffer head_starts;
  int head = INT32_MAX;

  Rows kind_of_rows(int64_t rows, int64_t hack_size) const {
    return rows_of(summary.entries, rows, summary.widths * hack_size);
  }
};

// It waits for the stream.
Pattern pattern_on_gpu(Backend& backend, const Coordinates& input, Stream stream);
Pattern pattern_on_cpu(Backend& backend, const Coordinates& input);

}  // namespace smmforge::hll
