// These functors make linear combinations of matrices, and find the norms of the result's blocks on
// the way.
#pragma once

#include "elementwise/blocks.cuh"

namespace smmforge::kernel::elementwise {

// The rows and columns of every stride-th element of a block with m rows, without a division
// for each.
struct Walk {
  SMMFORGE_INLINE Walk(int first, int stride, int rows)
      : row(first % rows), col(first / rows), m(rows), down(stride % rows), across(stride / rows) {}

  SMMFORGE_INLINE void advance() {
    const bool wraps = row + down >= m;
    row += wraps ? down - m : down;
    col += wraps ? across + 1 : across;
  }

  int row;
  int col;
  int m;
  int down;
  int across;
};

struct Term {
  Source source = {};
  double re = 1;
  double im = 0;

  // A complex 1 would turn an infinity into a NaN.
  template <class T>
  SMMFORGE_INLINE void add_to(T& sum, T value) const {
    kIsComplex<T>&& re == 1 && im == 0 ? void(sum = sum + value)
                                       : multiply_add(sum, make_scalar<T>(re, im), value);
  }
};

inline constexpr int kMostTerms = 4;

// A linear combination, plus a multiple of the identity. A term may be the result itself.
struct Combination {
  Blocks blocks;
  void* values;
  int count = 1;
  Term terms[kMostTerms] = {};
  double shift_re = 0;
  double shift_im = 0;
  double* norms = nullptr;  // of the result's blocks
  bool row_major = false;   // of the result's blocks

  SMMFORGE_INLINE bool shifts() const { return shift_re != 0 || shift_im != 0; }
};

// An item is a block. It takes up to that many terms, which share the loads that a lane has in
// flight.
template <int Terms>
struct Combine : Combination {
  static constexpr const char* kName = Terms == 1 ? "copy" : (Terms == 2 ? "add" : "add_many");
  static constexpr bool kIsLean = Terms <= 2;

  template <class T>
  SMMFORGE_INLINE void run(Index at, auto lanes) const {
    constexpr int kEach = ceil_div(decltype(lanes)::kTogether, Terms);
    const int row = blocks.rows[at];
    const int col = blocks.lists.keys[at];
    const int length = blocks.lengths[at];
    const T* sources[Terms];
    Reading readings[Terms];
    SMMFORGE_UNROLL
    for (int t = 0; t < Terms; ++t) {
      const Source& source = terms[t].source;
      const Index offset = t < count ? source.offsets[at] : -1;
      sources[t] = offset < 0 ? nullptr : static_cast<const T*>(source.values) + offset;
      readings[t] = {source.view.at(row, col).flags ^ (row_major ? Reading::kFlipped : 0)};
    }
    T* block = static_cast<T*>(values) + blocks.offsets[at];
    double squares = 0;
    for (int first = lanes.index; first < length; first += kEach * lanes.count) {
      T loaded[Terms][kEach] = {};
      SMMFORGE_UNROLL
      for (int t = 0; t < Terms; ++t) {
        if (sources[t] != nullptr)
          load(loaded[t], sources[t], readings[t], row, col, {first, length}, lanes.count);
      }
      SMMFORGE_UNROLL
      for (int i = 0, e = first; i < kEach; ++i, e += lanes.count) {
        T sum{};
        SMMFORGE_UNROLL
        for (int t = 0; t < Terms; ++t) {
          if (sources[t] != nullptr) terms[t].add_to(sum, readings[t](loaded[t][i]));
        }
        if (e >= length) continue;
        if (row == col && shifts() && e % (blocks.row_sizes[row] + 1) == 0)
          sum = sum + make_scalar<T>(shift_re, shift_im);
        squares += squared(block[e] = sum);
      }
    }
    if (norms == nullptr) return;
    const double norm = norm_from(squares, block, length, lanes);
    if (lanes.index == 0) norms[at] = norm;
  }

 private:
  template <class T, int Count>
  SMMFORGE_INLINE void load(T (&to)[Count], const T* block, Reading reading, int row, int col,
                            Range elements, int stride) const {
    if (!reading.flipped()) {
      SMMFORGE_UNROLL
      for (int i = 0, e = elements.begin; i < Count; ++i, e += stride) {
        if (e < elements.end) to[i] = block[e];
      }
      return;
    }
    const int m = row_major ? blocks.col_sizes[col] : blocks.row_sizes[row];
    const int n = row_major ? blocks.row_sizes[row] : blocks.col_sizes[col];
    Walk walk(elements.begin, stride, m);
    SMMFORGE_UNROLL
    for (int i = 0; i < Count; ++i, walk.advance()) {
      if (walk.col < n) to[i] = block[walk.col + walk.row * n];
    }
  }
};

inline constexpr int kGroupBlocks = 16;

// Does the same for small blocks, whose terms must all be read as they are stored. A few lanes for
// each block would be idle for much of the time, and have too few loads in flight. So an item is a
// group of consecutive blocks, and its warp walks over their elements as if they were one array.
template <int Terms>
struct CombineGroup : Combination {
  static constexpr const char* kName =
      Terms == 1 ? "copy_group" : (Terms == 2 ? "add_group" : "add_many_group");
  static constexpr Index kAbsent = Index{1} << 62;

  int block_count;

  // The group's elements are numbered through. An element's number plus its block's origin is its
  // place in a matrix's values.
  struct Shared {
    struct alignas(Terms == 1 ? 8 : 16) {
      Index of[Terms];
    } source_origins[kGroupBlocks];
    Index origins[kGroupBlocks];
    int ends[kGroupBlocks];
    double squares[kGroupBlocks][kWarpSize];  // Each lane has its own sum for each block.
  };

  template <class T>
  SMMFORGE_INLINE void run(Index group, auto lanes) const {
    constexpr int kEach = ceil_div(decltype(lanes)::kTogether, ceil_div(Terms, 2));
    Shared& shared = lanes.template shared<Shared>();
    const int first_block = static_cast<int>(group) * kGroupBlocks;
    const int length = describe(first_block, shared, lanes);
    int reached = 0;
    for (int first = lanes.index; first < length; first += kEach * lanes.count) {
      T loaded[kEach][Terms] = {};
      int owners[kEach] = {};
      SMMFORGE_UNROLL
      for (int i = 0, e = first; i < kEach; ++i, e += lanes.count) {
        if (e >= length) continue;
        while (e >= shared.ends[reached]) ++reached;
        owners[i] = reached;
        const auto origins = shared.source_origins[reached];
        SMMFORGE_UNROLL
        for (int t = 0; t < Terms; ++t) {
          if (origins.of[t] != kAbsent)
            loaded[i][t] = static_cast<const T*>(terms[t].source.values)[origins.of[t] + e];
        }
      }
      SMMFORGE_UNROLL
      for (int i = 0, e = first; i < kEach; ++i, e += lanes.count) {
        if (e >= length) continue;
        T sum = sum_of(loaded[i], shared, owners[i]);
        if (shifts() && is_on_diagonal(first_block + owners[i], e - shared.ends[owners[i]]))
          sum = sum + make_scalar<T>(shift_re, shift_im);
        static_cast<T*>(values)[shared.origins[owners[i]] + e] = sum;
        shared.squares[owners[i]][lanes.index] += squared(sum);
      }
    }
    if (norms != nullptr) write_norms<T>(first_block, shared, lanes);
  }

 private:
  // Returns the number of the group's elements.
  SMMFORGE_INLINE int describe(int first_block, Shared& shared, auto lanes) const {
    Index length = 0;
    for (int first = 0; first < kGroupBlocks; first += lanes.count) {
      const int mine = first + lanes.index;
      const bool exists = mine < smaller(kGroupBlocks, block_count - first_block);
      const int at = first_block + (exists ? mine : 0);
      const int elements = exists ? blocks.lengths[at] : 0;
      const Index offset = blocks.offsets[at];
      Index offsets[Terms];
      SMMFORGE_UNROLL
      for (int t = 0; t < Terms; ++t) offsets[t] = t < count ? terms[t].source.offsets[at] : -1;
      const Index start = lanes.take_room(length, elements);
      if (mine >= kGroupBlocks) continue;
      shared.ends[mine] = static_cast<int>(start) + elements;
      shared.origins[mine] = offset - start;
      SMMFORGE_UNROLL
      for (int t = 0; t < Terms; ++t)
        shared.source_origins[mine].of[t] = offsets[t] < 0 ? kAbsent : offsets[t] - start;
    }
    SMMFORGE_UNROLL
    for (auto& of_block : shared.squares) of_block[lanes.index] = 0;
    lanes.sync();
    return static_cast<int>(length);
  }

  // An absent term adds nothing, even if its factor is not finite.
  template <class T>
  SMMFORGE_INLINE T sum_of(const T (&loaded)[Terms], const Shared& shared, int owner) const {
    const auto origins = shared.source_origins[owner];
    T sum{};
    SMMFORGE_UNROLL
    for (int t = 0; t < Terms; ++t) {
      if (origins.of[t] != kAbsent) terms[t].add_to(sum, loaded[t]);
    }
    return sum;
  }

  // The element is counted from the block's end, so the last one is -1.
  SMMFORGE_INLINE bool is_on_diagonal(int at, int element) const {
    const int row = blocks.rows[at];
    return row == blocks.lists.keys[at] && (element + 1) % (blocks.row_sizes[row] + 1) == 0;
  }

  template <class T>
  SMMFORGE_INLINE void write_norms(int first_block, const Shared& shared, auto lanes) const {
    lanes.sync();
    for (int mine = lanes.index; mine < smaller(kGroupBlocks, block_count - first_block);
         mine += lanes.count) {
      // Each lane starts in another bank of shared memory.
      double squares = 0;
      SMMFORGE_UNROLL_BY(8)
      for (int i = 0; i < lanes.count; ++i)
        squares += shared.squares[mine][(lanes.index + i) & (lanes.count - 1)];
      const int start = mine == 0 ? 0 : shared.ends[mine - 1];
      norms[first_block + mine] =
          norm_from(squares, static_cast<const T*>(values) + (shared.origins[mine] + start),
                    shared.ends[mine] - start, OneLane{});
    }
  }
};

}  // namespace smmforge::kernel::elementwise
