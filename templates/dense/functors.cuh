// These functors pass once over a dense matrix of doubles, real or complex. An item has a warp.
#pragma once

#include "dense/orbitals.cuh"
#include "dense/tiles.cuh"

namespace smmforge::kernel::dense {

// to = alpha * from + beta * to + shift * I. A matrix whose factor is 0 is not read.
struct Assign {
  static constexpr const char* kName = "assign";
  Strips strips;
  View to;
  View from;
  Scaling scaling;
  double shift = 0;

  template <class T>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    const bool reads_from = scaling.alpha_re != 0 || scaling.alpha_im != 0;
    strips.each(item, lanes, [&](int row, int col) {
      c128 value{row == col ? shift : 0, 0};
      if (reads_from) value = value + scaling.times_alpha(from.get(row, col));
      if (!scaling.beta_is(0))
        value = value + c128{scaling.beta_re, scaling.beta_im} * to.get(row, col);
      to.set(row, col, value);
    });
  }
};

// Sets each element below the diagonal to its mirror's conjugate, or with `clears` to 0.
struct FillLower {
  static constexpr const char* kName = "fill_lower";
  Strips strips;
  View a;
  bool clears = false;

  template <class T>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    strips.each(item, lanes, [&](int i, int j) {
      if (clears && i > j) a.set(i, j, {0, 0});
      if (clears || i < j) return;
      const c128 mirror = a.get(j, i);
      a.set(i, j, {mirror.re, i == j ? 0 : -mirror.im});
    });
  }
};

struct ScaleColumns {
  static constexpr const char* kName = "scale_columns";
  Strips strips;
  View a;
  const double* factors;

  template <class T>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    strips.each(item, lanes, [&](int row, int col) {
      const c128 value = a.get(row, col);
      a.set(row, col, {factors[col] * value.re, factors[col] * value.im});
    });
  }
};

// Multiplies each column by the phase that makes its last element real. `last` is a copy of the
// last row.
struct AlignPhases {
  static constexpr const char* kName = "align_phases";
  Strips strips;
  View a;
  View last;

  template <class T>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    strips.each(item, lanes, [&](int row, int col) {
      const c128 end = last.get(0, col);
      if (end.im == 0) return;
      const double size = magnitude(end);
      const c128 turned = a.get(row, col) * c128{end.re / size, -end.im / size};
      a.set(row, col, {turned.re, row == strips.rows - 1 ? 0 : turned.im});
    });
  }
};

// An item is a whole column. It finds the largest real or imaginary part there, or a NaN.
struct ColumnMaxima {
  static constexpr const char* kName = "column_maxima";
  int rows;
  View a;
  double* maxima;

  template <class T>
  SMMFORGE_INLINE void run(Index col, auto lanes) const {
    double most = 0;
    for (int row = lanes.index; row < rows; row += lanes.count) {
      const c128 value = a.get(row, col);
      most = larger_or_nan(most, larger_or_nan(magnitude(value.re), magnitude(value.im)));
    }
    most = lanes.most(most);
    if (lanes.index == 0) maxima[col] = most;
  }
};

using Functors =
    FunctorList<Assign, FillLower, ScaleColumns, AlignPhases, ColumnMaxima, MoveTiles, WeighAngles>;

}  // namespace smmforge::kernel::dense
