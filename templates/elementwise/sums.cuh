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

// Does the same for small blocks. A few lanes for each block would be idle for much of the time,
// and have too few loads in flight. So an item is a group of consecutive blocks, and its warp walks
// over their elements as if they were one array. The terms must be read as they are stored, their
// factors must be finite, and there is no shift.
template <int Terms>
struct CombineGroup : Combination {
  static constexpr const char* kName =
      Terms == 1 ? "copy_group" : (Terms == 2 ? "add_group" : "add_many_group");

  int block_count;

  // The group's elements are numbered through.
  struct Shared {
    struct alignas(16) Sources {
      const void* blocks[Terms];  // An absent block is null.
      int start;                  // This is the number of the block's first element.
    } sources[kGroupBlocks];
    void* results[kGroupBlocks];
    struct alignas(16) {
      int of[4];
    } ends[kGroupBlocks / 4];
    double squares[kGroupBlocks][kWarpSize];  // Each lane has its own sum for each block.
  };

  template <class T>
  SMMFORGE_INLINE void run(Index group, auto lanes) const {
    // These shares of the loads in flight were the fastest with blocks of 13, 5 and 5.
    constexpr int kEach = ceil_div(decltype(lanes)::kTogether, Terms == 2 ? 3 : smaller(Terms, 2));
    Shared& shared = lanes.template shared<Shared>();
    const int first_block = static_cast<int>(group) * kGroupBlocks;
    describe<T>(first_block, shared, lanes);
    const int quarters[3] = {shared.ends[0].of[3], shared.ends[1].of[3], shared.ends[2].of[3]};
    const int length = shared.ends[3].of[3];
    for (int first = lanes.index; first < length; first += kEach * lanes.count) {
      T loaded[kEach][Terms] = {};
      int owners[kEach];
      int places[kEach];
      SMMFORGE_UNROLL
      for (int i = 0; i < kEach; ++i) {
        const int e = first + i * lanes.count;
        const int quarter = count_passed(quarters, e);
        const auto ends = shared.ends[quarter];
        owners[i] = 4 * quarter + count_passed(ends.of, e);
        const auto sources = shared.sources[owners[i]];
        places[i] = e - sources.start;
        SMMFORGE_UNROLL
        for (int t = 0; t < Terms; ++t) {
          if (e < length && sources.blocks[t] != nullptr)
            loaded[i][t] = static_cast<const T*>(sources.blocks[t])[places[i]];
        }
      }
      SMMFORGE_UNROLL
      for (int i = 0; i < kEach; ++i) {
        T sum{};
        SMMFORGE_UNROLL
        for (int t = 0; t < Terms; ++t) terms[t].add_to(sum, loaded[i][t]);
        shared.squares[owners[i]][lanes.index] += squared(sum);
        T* const result = static_cast<T*>(shared.results[owners[i]]);
        if (first + i * lanes.count < length) result[places[i]] = sum;
      }
    }
    if (norms != nullptr) write_norms<T>(first_block, shared, lanes);
  }

 private:
  // Returns how many of the first three ends the element has passed.
  static SMMFORGE_INLINE int count_passed(const int* ends, int e) {
    return (e < ends[0] ? 0 : 1) + (e < ends[1] ? 0 : 1) + (e < ends[2] ? 0 : 1);
  }

  template <class T>
  SMMFORGE_INLINE void describe(int first_block, Shared& shared, auto lanes) const {
    int length = 0;
    for (int first = 0; first < kGroupBlocks; first += lanes.count) {
      const int mine = first + lanes.index;
      const bool exists = mine < smaller(kGroupBlocks, block_count - first_block);
      const int at = first_block + (exists ? mine : 0);
      const int elements = exists ? blocks.lengths[at] : 0;
      T* const result = static_cast<T*>(values) + blocks.offsets[at];
      typename Shared::Sources sources{};
      SMMFORGE_UNROLL
      for (int t = 0; t < Terms; ++t) {
        const Index offset = t < count ? terms[t].source.offsets[at] : -1;
        if (offset >= 0) sources.blocks[t] = static_cast<const T*>(terms[t].source.values) + offset;
      }
      sources.start = lanes.take_room(length, elements);
      if (mine >= kGroupBlocks) continue;
      shared.sources[mine] = sources;
      shared.results[mine] = result;
      shared.ends[mine / 4].of[mine % 4] = sources.start + elements;
    }
    SMMFORGE_UNROLL
    for (auto& of_block : shared.squares) of_block[lanes.index] = 0;
    lanes.sync();
  }

  template <class T>
  SMMFORGE_INLINE void write_norms(int first_block, const Shared& shared, auto lanes) const {
    lanes.sync();
    for (int mine = lanes.index; mine < smaller(kGroupBlocks, block_count - first_block);
         mine += lanes.count) {
      // Each lane starts in another bank of shared memory.
      double squares = 0;
      SMMFORGE_UNROLL
      for (int i = 0; i < lanes.count; ++i) squares += shared.squares[mine][lanes.index ^ i];
      const int length = shared.ends[mine / 4].of[mine % 4] - shared.sources[mine].start;
      norms[first_block + mine] =
          norm_from(squares, static_cast<const T*>(shared.results[mine]), length, OneLane{});
    }
  }
};

}  // namespace smmforge::kernel::elementwise
