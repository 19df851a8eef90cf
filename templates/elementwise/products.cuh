// These functors make each element of a block from the same element of other blocks, where that is
// no linear combination. An item is a block.
#pragma once

#include "elementwise/blocks.cuh"

namespace smmforge::kernel::elementwise {

// Each element of x, times that of y, and times the factors of its row and its column. Those of the
// last three that are null count as 1. Where x or y lacks the block, the result is zeros.
struct Times {
  static constexpr const char* kName = "times";
  Blocks blocks;
  void* values;
  Source x;
  Source y = {};
  const void* row_factors = nullptr;
  const void* col_factors = nullptr;
  const int* row_firsts = nullptr;
  const int* col_firsts = nullptr;

  template <class T>
  SMMFORGE_INLINE void run(Index at, auto lanes) const {
    const int row = blocks.rows[at];
    const int col = blocks.lists.keys[at];
    const int m = blocks.row_sizes[row];
    const int n = blocks.col_sizes[col];
    const bool has_y = y.offsets != nullptr;
    const bool is_present = x.offsets[at] >= 0 && (!has_y || y.offsets[at] >= 0);
    const auto element = [&](const Source& source, int e) {
      const Reading reading = source.view.at(row, col);
      const T* stored = static_cast<const T*>(source.values) + source.offsets[at];
      return reading(stored[reading.place(e, m, n)]);
    };
    T* block = static_cast<T*>(values) + blocks.offsets[at];
    each_element(
        lanes, m * n,
        [&](int e) {
          if (!is_present) return T{};
          T value = element(x, e);
          if (has_y) value = value * element(y, e);
          if (row_factors != nullptr)
            value = value * static_cast<const T*>(row_factors)[row_firsts[row] + e % m];
          if (col_factors != nullptr)
            value = value * static_cast<const T*>(col_factors)[col_firsts[col] + e / m];
          return value;
        },
        [&](int e, T value) { block[e] = value; });
  }
};

// Copies blocks from another type, with the same offsets. A real type takes the real part.
struct Convert {
  static constexpr const char* kName = "convert";
  Blocks blocks;
  void* values;
  const void* from;
  bool from_double;
  bool from_complex;

  template <class T>
  SMMFORGE_INLINE void run(Index at, auto lanes) const {
    const Index first = blocks.offsets[at];
    const auto part = [&](Index i) -> double {
      return from_double ? static_cast<const f64*>(from)[i] : static_cast<const f32*>(from)[i];
    };
    each_element(
        lanes, blocks.lengths[at],
        [&](int e) {
          return from_complex ? make_scalar<T>(part(2 * (first + e)), part(2 * (first + e) + 1))
                              : make_scalar<T>(part(first + e), 0);
        },
        [&](int e, T value) { static_cast<T*>(values)[first + e] = value; });
  }
};

}  // namespace smmforge::kernel::elementwise
