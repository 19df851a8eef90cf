// These functors pass once over a matrix's values. An item is a block, which is packed and
// column-major.
#pragma once

#include "common/items.cuh"
#include "pattern/lists.cuh"

namespace smmforge::kernel::elementwise {

using pattern::Blocks;
using pattern::Reading;
using pattern::Source;
using pattern::Symmetry;

template <class T>
SMMFORGE_INLINE double squared(T value, double scale = 1) {
  const c128 wide = as_c128(value);
  const double re = wide.re * scale;
  const double im = wide.im * scale;
  return kIsComplex<T> ? re * re + im * im : re * re;
}

// A power of two by which to scale numbers whose squares add up to `sum`, so that none is lost.
SMMFORGE_INLINE constexpr double rescue_scale(double sum) {
  return sum < 0x1p-900 ? 0x1p600 : (sum > 0x1p1000 ? 0x1p-600 : 1);
}

// The Frobenius norm from the lanes' sums of squares. Where those left a double's range, each lane
// reads its elements again.
template <class T>
SMMFORGE_INLINE double norm_from(double squares, const T* block, int length, auto lanes) {
  const double sum = lanes.sum(squares);
  const double scale = rescue_scale(sum);
  if (!lanes.any(scale != 1 && lanes.index < lanes.count)) return SMMFORGE_MATH(sqrt)(sum);
  if (scale != 1) {
    squares = 0;
    for (int e = lanes.index; e < length; e += lanes.count) squares += squared(block[e], scale);
  }
  return SMMFORGE_MATH(sqrt)(lanes.sum(squares)) / scale;
}

struct Norms {
  static constexpr const char* kName = "norms";
  Blocks blocks;
  const void* values;
  double* norms;

  template <class T>
  SMMFORGE_INLINE void run(Index at, auto lanes) const {
    const T* block = static_cast<const T*>(values) + blocks.offsets[at];
    double squares = 0;
    each_element(
        lanes, blocks.lengths[at], [&](int e) { return block[e]; },
        [&](int /*e*/, T value) { squares += squared(value); });
    const double norm = norm_from(squares, block, blocks.lengths[at], lanes);
    if (lanes.index == 0) norms[at] = norm;
  }
};

// Says where the blocks lie in their superblocks, or in one dense array if there are no
// superblocks.
struct Placement {
  void* values;
  const int* row_firsts;  // within the superblock
  const int* col_firsts;
  Index down = 0;  // the strides of the dense array
  Index across = 0;
  Blocks superblocks = {};
  const Range* row_superblocks = nullptr;
  const Range* col_superblocks = nullptr;

  template <class T>
  struct Place {
    T* corner;
    Index down;
    Index across;
  };

  template <class T>
  SMMFORGE_INLINE Place<T> place(int row, int col) const {
    Place<T> at{static_cast<T*>(values), down, across};
    if (row_superblocks != nullptr) {
      const int superblock_row = row_superblocks[row].begin;
      at = {at.corner +
                superblocks
                    .offsets[superblocks.lists.find(superblock_row, col_superblocks[col].begin)],
            1, superblocks.row_sizes[superblock_row]};
    }
    at.corner += row_firsts[row] * at.down + col_firsts[col] * at.across;
    return at;
  }
};

// Copies blocks into their superblocks. Those that the source lacks become zeros.
struct Spread {
  static constexpr const char* kName = "spread";
  Blocks blocks;
  Source source;
  Placement to;
  int* not_finite = nullptr;  // is set if any element is

  template <class T>
  SMMFORGE_INLINE void run(Index at, auto lanes) const {
    const int row = blocks.rows[at];
    const int col = blocks.lists.keys[at];
    const int m = blocks.row_sizes[row];
    const int n = blocks.col_sizes[col];
    const T* values = static_cast<const T*>(source.values);
    const Index offset = source.offsets[at];
    const Reading reading = source.view.at(row, col);
    const auto place = to.place<T>(row, col);
    double zero = 0;
    each_element(
        lanes, m * n,
        [&](int e) { return offset < 0 ? T{} : values[offset + reading.place(e, m, n)]; },
        [&](int e, T value) {
          place.corner[e % m * place.down + e / m * place.across] = reading(value);
          zero += squared(value, 0);
        });
    if (zero != 0 && not_finite != nullptr) *not_finite = 1;
  }
};

// block = alpha * its part of a superblock + beta * block. With a symmetry it takes the part that
// is computed.
struct Collect {
  static constexpr const char* kName = "collect";
  Blocks blocks;
  void* values;
  Placement from;
  Scaling scaling = {};
  Symmetry symmetry = Symmetry::kGeneral;
  const int* unless = nullptr;  // it does nothing if this is set

  template <class T>
  SMMFORGE_INLINE void run(Index at, auto lanes) const {
    if (unless != nullptr && *unless != 0) return;
    const int row = blocks.rows[at];
    const int col = blocks.lists.keys[at];
    const int m = blocks.row_sizes[row];
    T* block = static_cast<T*>(values) + blocks.offsets[at];
    const bool mirrored = !pattern::is_computed(symmetry, row, col);
    const Reading reading = mirrored ? pattern::mirror_of(symmetry) : Reading{};
    const auto place = from.place<T>(mirrored ? col : row, mirrored ? row : col);
    const Index down = mirrored ? place.across : place.down;
    const Index across = mirrored ? place.down : place.across;
    const bool copies = scaling.alpha_re == 1 && scaling.alpha_im == 0;
    struct Both {
      T product;
      T old;
    };
    each_element(
        lanes, blocks.lengths[at],
        [&](int e) {
          return Both{place.corner[e % m * down + e / m * across],
                      scaling.beta_is(0) ? T{} : block[e]};
        },
        [&](int e, Both both) {
          block[e] = reading(copies ? both.product : scaling.times_alpha(both.product)) +
                     scaling.times_beta(&both.old);
        });
  }
};

}  // namespace smmforge::kernel::elementwise
