// Filling a hacked-ELLPACK matrix, and y = alpha * A * x + beta * y.
//
// A thread has one row, so a warp's accesses to a hack are consecutive. It multiplies only the
// row's head. The rest of a long row is summed beforehand, a warp for each piece.
// Several columns go `Width` at a time, and each further group finds the row in the cache.
#pragma once

#include "common/warp.cuh"
#include "hll/arguments.cuh"

namespace smmforge::kernel::hll {

// Where rows are long, several lanes share one, so that their reads are consecutive too. Grid y
// shares out the slots of wide hacks. Padding, also past the last row, is 0 in column 1.
template <class T, int Threads, int Unroll>
SMMFORGE_INLINE void fill(const Arguments& args) {
  const Matrix& m = args.matrix;
  const int lanes = m.lanes_to_fill();
  const Index lane = (Index{block_x()} * Threads + thread_index()) >> lowest_bit(lanes);
  await_earlier_kernels();
  if (lane >= round_up<Index>(m.rows, m.hack_size)) return;
  const int row = static_cast<int>(lane);
  const int* hack = m.hack_offsets + row / m.hack_size;
  const int width = (hack[1] - hack[0]) / m.hack_size;
  const int length = row < m.rows ? m.lengths[row] : 0;
  const int start = row < m.rows ? m.starts[row] : 0;
  const int slot = m.first_slot(row);
  const bool pattern = args.input.columns != nullptr;
  for (int first = block_y() * Unroll * lanes + (thread_index() & (lanes - 1)); first < width;
       first += smaller(grid_y() * Unroll * lanes, width - first)) {
    T values[Unroll] = {};
    int columns[Unroll];
    SMMFORGE_UNROLL
    for (int i = 0; i < Unroll; ++i) {
      columns[i] = 1;
      if (i * lanes >= length - first) continue;
      const int place = read_entry(args.input, start + first + i * lanes, values[i]);
      if (pattern) columns[i] = args.input.columns[place] - args.input.index_base + 1;
    }
    SMMFORGE_UNROLL
    for (int i = 0; i < Unroll; ++i) {
      if (i * lanes >= width - first) continue;
      const int t = first + i * lanes;
      static_cast<T*>(m.values)[slot + t * m.hack_size] = values[i];
      if (pattern) m.columns[slot + t * m.hack_size] = columns[i];
      if (pattern && t < length && columns[i] == row + 1) m.diagonals[row] = t + 1;
    }
  }
}

// Adds the products of `count` entries that lie `step` slots apart, with the columns of x from
// `first` on. Padding is never read.
template <class T, int Unroll, bool Streams, int Width>
SMMFORGE_INLINE void add_row(T (&sums)[Width], const Arguments& args, int first, Index slot,
                             Index step, int count) {
  const int* columns = args.matrix.columns + slot;
  const T* values = static_cast<const T*>(args.matrix.values) + slot;
  const Strides strides = Width == 1 ? Strides{1, 0} : args.x_strides;
  const T* x = static_cast<const T*>(args.x) + first * strides.across;
  for (; count > 0; count -= Unroll, columns += Unroll * step, values += Unroll * step) {
    int column[Unroll];
    T value[Unroll];
    T factor[Unroll][Width];
    SMMFORGE_UNROLL
    for (int i = 0; i < Unroll; ++i) {
      column[i] = i < count ? load_constant<Streams>(columns + i * step) : 0;
      value[i] = i < count ? load_constant<Streams>(values + i * step) : T{};
    }
    SMMFORGE_UNROLL
    for (int i = 0; i < Unroll; ++i) {
      SMMFORGE_UNROLL
      for (int j = 0; j < Width; ++j) {
        const bool exists = i < count && (j == 0 || first + j < args.columns);
        factor[i][j] =
            exists ? load_constant(x + (column[i] - 1) * strides.down + j * strides.across) : T{};
      }
    }
    SMMFORGE_UNROLL
    for (int i = 0; i < Unroll; ++i) {
      SMMFORGE_UNROLL
      for (int j = 0; j < Width; ++j) multiply_add(sums[j], value[i], factor[i][j]);
    }
  }
}

template <class T, int Threads, int Unroll, int Width>
SMMFORGE_INLINE void sum_pieces(const Arguments& args) {
  const Matrix& m = args.matrix;
  const int columns = Width == 1 ? 1 : args.columns;
  const int piece = block_x() * (Threads / kWarpSize) + warp_index();
  await_earlier_kernels();
  if (piece >= m.pieces) return;
  const int row = m.piece_rows[piece];
  const int start = m.head + (piece - m.piece_starts[row]) * coo::kPiece;
  const int count =
      ceil_div(smaller(m.lengths[row] - start, coo::kPiece) - lane_index(), kWarpSize);
  const Index slot = m.first_slot(row) + (Index{start} + lane_index()) * m.hack_size;
  T* results = static_cast<T*>(args.piece_sums) + Index{piece} * columns;
  for (int first = 0; first < columns; first += Width) {
    T sums[Width] = {};
    add_row<T, Unroll, false>(sums, args, first, slot, Index{kWarpSize} * m.hack_size, count);
    SMMFORGE_UNROLL
    for (int j = 0; j < Width; ++j) {
      const T sum = sum_over_lanes(sums[j]);
      if (lane_index() == 0 && first + j < columns) results[first + j] = sum;
    }
  }
}

template <class T, int Threads, int Unroll, int Width, bool Streams>
SMMFORGE_INLINE void multiply(const Arguments& args) {
  const Matrix& m = args.matrix;
  const int columns = Width == 1 ? 1 : args.columns;
  const Strides strides = Width == 1 ? Strides{1, 0} : args.y_strides;
  const Index lane = Index{block_x()} * Threads + thread_index();
  await_earlier_kernels();
  if (lane >= m.rows) return;
  const int row = static_cast<int>(lane);
  const int length = args.terms_in(row);
  for (int first = 0; first < columns; first += Width) {
    T sums[Width] = {};
    add_row<T, Unroll, Streams>(sums, args, first, m.first_slot(row), m.hack_size,
                                smaller(length, m.head));
    SMMFORGE_UNROLL
    for (int j = 0; j < Width; ++j) {
      if (first + j >= columns) continue;
      T sum = sums[j];
      if (length > m.head) {
        const T* pieces = static_cast<const T*>(args.piece_sums) + first + j;
        SMMFORGE_UNROLL_BY(8)
        for (int piece = m.piece_starts[row], end = m.piece_starts[row + 1]; piece < end; ++piece)
          sum = sum + pieces[Index{piece} * columns];
      }
      T* y = static_cast<T*>(args.y) + row * strides.down + (first + j) * strides.across;
      sum = make_scalar<T>(args.alpha[0], args.alpha[1]) * sum;
      if (args.beta[0] != 0 || args.beta[1] != 0)
        multiply_add(sum, make_scalar<T>(args.beta[0], args.beta[1]), *y);
      *y = sum;
    }
  }
}

}  // namespace smmforge::kernel::hll
