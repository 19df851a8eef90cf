// A warp's accumulators for a tile of C, on tensor cores or with plain multiply-adds.
//
// Both engines take one step over k at a time, from fragments. Fragment i of A is the element in
// row 8i + row_lane(), fragment j of B the one in column kColStep * j + col_lane(), both at the
// step's k_lane()-th value of k. Which k that is, is up to the loader.
#pragma once

#include "common/warp.cuh"
#include "smm/arguments.cuh"

namespace smmforge::kernel::smm {

template <class T, int TileM, int TileN, bool Wide>
class TensorEngine {
 public:
  static constexpr int kFragmentsA = TileM;
  static constexpr int kFragmentsB = TileN;
  static constexpr int kColStep = 8;
  static constexpr int kDepth = 4;  // of a step
  static constexpr int kSums = 2 * TileM * TileN;

  static SMMFORGE_INLINE int row_lane() { return lane_index() >> 2; }
  static SMMFORGE_INLINE int col_lane() { return lane_index() >> 2; }
  static SMMFORGE_INLINE int k_lane() { return lane_index() & 3; }

  // Work beyond `rows` and `cols` may be left out.
  SMMFORGE_INLINE void step(const T (&a)[TileM], const T (&b)[TileN], int rows, int cols) {
    SMMFORGE_UNROLL
    for (int i = 0; i < TileM; ++i) {
      SMMFORGE_UNROLL
      for (int j = 0; j < TileN; ++j) {
        if (8 * i >= rows || 8 * j >= cols) continue;
        if (Wide && i < kPairedRows) {
          const int below = smaller(i + 1, TileM - 1);
          if (i % 2 == 0) pair<false>(sums_[i][j], sums_[below][j], a[i], a[below], b[j]);
        } else if (transposed(i, j)) {
          const int right = smaller(j + 1, TileN - 1);
          if (j % 2 == 0) pair<true>(sums_[i][j], sums_[i][right], b[j], b[right], a[i]);
        } else {
          single(sums_[i][j], a[i], b[j]);
        }
      }
    }
  }

  // Calls visit(row, column, value) for each of this lane's sums, and clears them.
  template <class Visit>
  SMMFORGE_INLINE void drain(Visit visit) {
    SMMFORGE_UNROLL
    for (int j = 0; j < TileN; ++j) {
      SMMFORGE_UNROLL
      for (int i = 0; i < TileM; ++i) {
        SMMFORGE_UNROLL
        for (int e = 0; e < 2; ++e) {
          const int down = transposed(i, j) ? 2 * k_lane() + e : row_lane();
          const int across = transposed(i, j) ? row_lane() : 2 * k_lane() + e;
          visit(8 * i + down, 8 * j + across,
                make_scalar<T>(sums_[i][j][0][e], sums_[i][j][kParts - 1][e]));
          sums_[i][j][0][e] = 0;
          sums_[i][j][kParts - 1][e] = 0;
        }
      }
    }
  }

 private:
  static constexpr int kParts = kIsComplex<T> ? 2 : 1;
  static constexpr int kPairedRows = TileM / 2 * 2;
  using Sums = double[kParts][2];

  // The 16-row instruction costs what the 8-row one does. An odd last row of tiles is therefore
  // computed transposed, with B in A's place, two tiles at a time.
  static SMMFORGE_INLINE constexpr bool transposed(int i, int j) {
    return Wide && i >= kPairedRows && j < TileN / 2 * 2;
  }

  static SMMFORGE_INLINE void single(Sums& sums, T x, T y) {
    if constexpr (kIsComplex<T>) {
      mma_8x8x4(sums[0], x.re, y.re);
      mma_8x8x4(sums[1], x.im, y.re);
      mma_8x8x4(sums[0], x.im, -y.im);
      mma_8x8x4(sums[1], x.re, y.im);
    } else {
      mma_8x8x4(sums[0], x, y);
    }
  }

  // Where B has A's place, the terms still come in the order of single(), for the same bits.
  template <bool Swapped>
  static SMMFORGE_INLINE void pair(Sums& first, Sums& second, T x0, T x1, T y) {
    if constexpr (kIsComplex<T>) {
      mma_16x8x4(first[0], second[0], x0.re, x1.re, y.re);
      if (Swapped) mma_16x8x4(first[1], second[1], x0.re, x1.re, y.im);
      mma_16x8x4(first[1], second[1], x0.im, x1.im, y.re);
      mma_16x8x4(first[0], second[0], x0.im, x1.im, -y.im);
      if (!Swapped) mma_16x8x4(first[1], second[1], x0.re, x1.re, y.im);
    } else {
      mma_16x8x4(first[0], second[0], x0, x1, y);
    }
  }

  Sums sums_[TileM][TileN] = {};
};

// The lanes form a grid of 8 rows by 4 columns.
template <class T, int TileM, int TileN>
class FmaEngine {
 public:
  static constexpr int kFragmentsA = TileM;
  static constexpr int kFragmentsB = 2 * TileN;
  static constexpr int kColStep = 4;
  static constexpr int kDepth = 1;
  static constexpr int kSums = kFragmentsA * kFragmentsB;

  static SMMFORGE_INLINE int row_lane() { return lane_index() & 7; }
  static SMMFORGE_INLINE int col_lane() { return lane_index() >> 3; }
  static SMMFORGE_INLINE int k_lane() { return 0; }

  SMMFORGE_INLINE void step(const T (&a)[kFragmentsA], const T (&b)[kFragmentsB], int /*rows*/,
                            int cols) {
    SMMFORGE_UNROLL
    for (int j = 0; j < kFragmentsB; ++j) {
      if (kColStep * j >= cols) continue;
      SMMFORGE_UNROLL
      for (int i = 0; i < kFragmentsA; ++i) multiply_add(sums_[i][j], a[i], b[j]);
    }
  }

  template <class Visit>
  SMMFORGE_INLINE void drain(Visit visit) {
    SMMFORGE_UNROLL
    for (int j = 0; j < kFragmentsB; ++j) {
      SMMFORGE_UNROLL
      for (int i = 0; i < kFragmentsA; ++i) {
        visit(8 * i + row_lane(), kColStep * j + col_lane(), sums_[i][j]);
        sums_[i][j] = T{};
      }
    }
  }

 private:
  T sums_[kFragmentsA][kFragmentsB] = {};
};

template <class T, Math Kind, int TileM, int TileN>
using EngineFor = typename Choose<Kind == Math::kFma, FmaEngine<T, TileM, TileN>,
                                  TensorEngine<T, TileM, TileN, Kind == Math::kMma16>>::Type;

}  // namespace smmforge::kernel::smm
