// This header has the sums along the rows of a matrix, and the list of all elementwise functors.
#pragma once

#include "elementwise/products.cuh"
#include "elementwise/scalars.cuh"
#include "elementwise/sums.cuh"

namespace smmforge::kernel::elementwise {

// A row's blocks are dealt out to slices, so that there are threads enough. An item, with one
// thread, is slice * side + row. It sums the elements times x, or without x their magnitudes.
struct RowSlices {
  static constexpr const char* kName = "row_slices";
  Rows rows;
  Source source;
  int slices;
  Pair* sums;
  const int* col_firsts = nullptr;
  const void* x = nullptr;
  Index x_stride = 0;

  template <class T>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    const Blocks& blocks = rows.blocks;
    const int element = static_cast<int>(item % rows.side());
    const int row = rows.block_row_of(element);
    const int inside = element - rows.firsts[row];
    const int m = blocks.row_sizes[row];
    const Range mine = blocks.lists.of(row);
    struct Both {
      T a;
      T x;
    };
    T sum{};
    double magnitudes = 0;
    for (int at = mine.begin + static_cast<int>(item / rows.side()); at < mine.end; at += slices) {
      const int col = blocks.lists.keys[at];
      const int n = blocks.col_sizes[col];
      const Reading reading = source.view.at(row, col);
      const int stride = reading.flipped() ? 1 : m;
      const T* a = static_cast<const T*>(source.values) + source.offsets[at] +
                   (reading.flipped() ? inside * n : inside);
      if (x == nullptr) {
        each_element(
            lanes, n, [&](int k) { return a[k * stride]; },
            [&](int /*k*/, T value) { magnitudes += magnitude(value); });
        continue;
      }
      const T* part = static_cast<const T*>(x) + col_firsts[col] * x_stride;
      each_element(
          lanes, n,
          [&](int k) {
            return Both{a[k * stride], part[k * x_stride]};
          },
          [&](int /*k*/, Both both) { multiply_add(sum, reading(both.a), both.x); });
    }
    sums[item] = x == nullptr ? Pair{magnitudes, 0} : as_c128(sum);
  }
};

struct Slices {
  const Pair* sums;
  int count;
  int side;

  SMMFORGE_INLINE Pair total(Index row, auto lanes) const {
    Pair sum{};
    each_element(
        lanes, count, [&](int slice) { return sums[Index{slice} * side + row]; },
        [&](int /*slice*/, Pair part) { sum = sum + part; });
    return {lanes.sum(sum.re), lanes.sum(sum.im)};
  }
};

// For each row, y = alpha * its sum + beta * y.
struct RowTotals {
  static constexpr const char* kName = "row_totals";
  Slices slices;
  Scaling scaling;
  void* y;
  Index stride;

  template <class T>
  SMMFORGE_INLINE void run(Index row, auto lanes) const {
    const Pair sum = slices.total(row, lanes);
    T* mine = static_cast<T*>(y) + row * stride;
    if (lanes.index != 0) return;
    *mine = scaling.times_alpha(make_scalar<T>(sum.re, sum.im)) + scaling.times_beta(mine);
  }
};

// For each row, how far its Gershgorin disc reaches to the right and to the left of 0. Without a
// matrix the disc is centred on 0.
struct Discs {
  static constexpr const char* kName = "discs";
  Slices slices;
  Pair* pairs;
  Rows rows = {};
  Source source = {};

  template <class T>
  SMMFORGE_INLINE void run(Index row, auto lanes) const {
    const double sum = slices.total(row, lanes).re;
    if (lanes.index != 0) return;
    const T centre = rows.count > 0 ? rows.diagonal<T>(source, static_cast<int>(row)) : T{};
    const double radius = sum - magnitude(centre);
    pairs[row] = {radius + as_c128(centre).re, radius - as_c128(centre).re};
  }
};

using Functors =
    FunctorList<Combine<1>, Combine<2>, Combine<kMostTerms>, Norms, Spread, Collect, Reduce,
                Squares, Dot, Largest, Diagonal, RowSlices, RowTotals, Discs, Times, Convert,
                CombineGroup<1>, CombineGroup<2>, CombineGroup<kMostTerms>>;

}  // namespace smmforge::kernel::elementwise
