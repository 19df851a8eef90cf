// Filling a hacked-ELLPACK matrix, and y = alpha * A * x + beta * y.
//
// A thread has one row, so a warp's accesses to a hack are consecutive. It multiplies only the
// row's head. The rest of a long row is summed beforehand, a warp for each piece.
// Several columns go `Width` at a time, and each further group finds the row in the cache.
// Where rows are uneven, most of a sector would be padding, so a packed copy is read instead.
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
      if (t >= length) continue;
      if (pattern && columns[i] == row + 1) m.diagonals[row] = t + 1;
      if (m.packed.head_starts == nullptr) continue;
      const int place = m.packed_place(row, t);
      static_cast<T*>(m.packed.values)[place] = values[i];
      if (pattern) m.packed.columns[place] = columns[i];
    }
  }
}

// Adds the products of `count` entries that lie `step` slots apart, with the columns of x from
// `first` on. Padding is never read.
template <class T, int Unroll, bool Streams, int Width>
SMMFORGE_INLINE void add_row(T (&sums)[Width], const Arguments& args, int first, Index slot,
                             Index step, int count, bool packed = false) {
  const Matrix& m = args.matrix;
  const int* columns = (packed ? m.packed.columns : m.columns) + slot;
  const T* values = static_cast<const T*>(packed ? m.packed.values : m.values) + slot;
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
  const bool packed = m.packed.head_starts != nullptr;
  const Index step = packed ? 1 : m.hack_size;
  const Index slot = (packed ? m.packed_place(row, start) : m.first_slot(row) + start * step) +
                     lane_index() * step;
  T* results = static_cast<T*>(args.piece_sums) + Index{piece} * columns;
  for (int first = 0; first < columns; first += Width) {
    T sums[Width] = {};
    add_row<T, Unroll, false>(sums, args, first, slot, kWarpSize * step, count, packed);
    SMMFORGE_UNROLL
    for (int j = 0; j < Width; ++j) {
      const T sum = sum_over_lanes(sums[j]);
      if (lane_index() == 0 && first + j < columns) results[first + j] = sum;
    }
  }
}

template <class T>
SMMFORGE_INLINE void store_sum(const Arguments& args, T* y, T sum) {
  sum = make_scalar<T>(args.alpha[0], args.alpha[1]) * sum;
  if (args.beta[0] != 0 || args.beta[1] != 0)
    multiply_add(sum, make_scalar<T>(args.beta[0], args.beta[1]), *y);
  *y = sum;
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
      store_sum(args, static_cast<T*>(args.y) + row * strides.down + (first + j) * strides.across,
                sum);
    }
  }
}

// The sum of this lane's pieces. The whole warp adds up those of a row that has many.
template <class T>
SMMFORGE_INLINE T total_of_pieces(const T* sums, Range mine) {
  constexpr int kFew = 8;
  const bool many = mine.end - mine.begin > kFew;
  T total{};
  for (int piece = mine.begin; !many && piece < mine.end; ++piece) total = total + sums[piece];
  for (unsigned lanes = ballot(many); lanes != 0; lanes &= lanes - 1) {
    const int owner = lowest_bit(lanes);
    const int end = shuffle(mine.end, owner);
    T part{};
    SMMFORGE_UNROLL_BY(8)
    for (int piece = shuffle(mine.begin, owner) + lane_index(); piece < end; piece += kWarpSize)
      part = part + sums[piece];
    part = sum_over_lanes(part);
    if (lane_index() == owner) total = part;
  }
  return total;
}

// The heads of a warp's rows lie side by side in the packed copy. All lanes multiply them, whatever
// their rows, and each then picks its own row's products out of shared memory.
template <class T, int Threads, int Unroll, bool Streams>
SMMFORGE_INLINE void multiply_packed(const Arguments& args) {
  constexpr int kChunk = Unroll * kWarpSize;
  const Matrix& m = args.matrix;
  const Index row = Index{block_x()} * Threads + thread_index();
  const auto range_in = [&](const int* starts) {
    if (starts == nullptr || !args.reads_operands()) return Range{0, 0};
    return Range{starts[smaller<Index>(row, m.rows)], starts[smaller<Index>(row + 1, m.rows)]};
  };
  await_earlier_kernels();
  const Range mine = range_in(m.packed.head_starts);
  const Range pieces = range_in(m.piece_starts);
  const int end = shuffle(mine.end, kWarpSize - 1);
  T* products = reinterpret_cast<T*>(shared_memory()) + warp_index() * kChunk;
  T sum{};
  for (int first = shuffle(mine.begin, 0); first < end; first += smaller(kChunk, end - first)) {
    const int* columns = m.packed.columns + first + lane_index();
    const T* values = static_cast<const T*>(m.packed.values) + first + lane_index();
    const int left = end - first - lane_index();
    int column[Unroll];
    T value[Unroll];
    T factor[Unroll];
    SMMFORGE_UNROLL
    for (int i = 0, at = 0; i < Unroll; ++i, at += kWarpSize) {
      column[i] = at < left ? load_constant<Streams>(columns + at) : 0;
      value[i] = at < left ? load_constant<Streams>(values + at) : T{};
    }
    SMMFORGE_UNROLL
    for (int i = 0; i < Unroll; ++i)
      factor[i] =
          column[i] > 0 ? load_constant(static_cast<const T*>(args.x) + column[i] - 1) : T{};
    SMMFORGE_UNROLL
    for (int i = 0; i < Unroll; ++i) products[i * kWarpSize + lane_index()] = value[i] * factor[i];
    sync_warp();
    SMMFORGE_UNROLL_BY(4)
    for (int at = larger(mine.begin - first, 0); at < smaller(mine.end - first, kChunk); ++at)
      sum = sum + products[at];
    sync_warp();
  }
  sum = sum + total_of_pieces(static_cast<const T*>(args.piece_sums), pieces);
  if (row < m.rows) store_sum(args, static_cast<T*>(args.y) + row, sum);
}

}  // namespace smmforge::kernel::hll
