// How kernels see the pattern of a block-sparse matrix.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::pattern {

// List r is keys[starts[r]] up to keys[starts[r + 1]], in rising order.
struct Lists {
  const int* starts = nullptr;
  const int* keys = nullptr;

  SMMFORGE_INLINE Range of(int list) const { return {starts[list], starts[list + 1]}; }

  // Where the key is, or -1. Keys rise by at least 1, so a list with few gaps needs few probes.
  SMMFORGE_INLINE int find(Range list, int key) const {
    if (list.begin == list.end) return -1;
    const int last = list.end - 1;
    int low = larger(list.begin, last - (keys[last] - key));
    int high = smaller(last, list.begin + (key - keys[list.begin]));
    if (low > high) return -1;
    while (low < high) {
      const int middle = low + (high - low) / 2;
      keys[middle] < key ? low = middle + 1 : high = middle;
    }
    return keys[low] == key ? low : -1;
  }

  SMMFORGE_INLINE int find(int list, int key) const { return find(of(list), key); }
};

// The keys that two lists have in common. It walks the shorter list and searches the longer.
class Overlap {
 public:
  struct Match {
    int key = -1;  // if there is none
    int left = 0;  // its positions
    int right = 0;
  };

  SMMFORGE_INLINE Overlap(Lists left, int left_list, Lists right, int right_list) {
    const Range x = left.of(left_list);
    const Range y = right.of(right_list);
    by_left_ = x.end - x.begin <= y.end - y.begin;
    walked_ = (by_left_ ? left : right).keys;
    searched_ = by_left_ ? right : left;
    walked_range_ = by_left_ ? x : y;
    searched_range_ = by_left_ ? y : x;
  }

  SMMFORGE_INLINE int candidates() const { return walked_range_.end - walked_range_.begin; }

  // Any number may be asked for.
  SMMFORGE_INLINE Match match(int candidate) const {
    if (candidate >= candidates()) return {};
    const int mine = walked_range_.begin + candidate;
    const int other = searched_.find(searched_range_, walked_[mine]);
    if (other < 0) return {};
    return {walked_[mine], by_left_ ? mine : other, by_left_ ? other : mine};
  }

  // Calls put(place, match) for each wanted(key), in rising order of places, and counts them.
  SMMFORGE_INLINE int each_match(auto lanes, auto wanted, auto put) const {
    int found = 0;
    for (int first = 0; first < candidates(); first += lanes.count) {
      const Match mine = match(first + lanes.index);
      const bool taken = mine.key >= 0 && wanted(mine.key);
      const Range rank = lanes.rank(taken);
      if (taken) put(found + rank.begin, mine);
      found += rank.end;
    }
    return found;
  }

 private:
  const int* walked_;
  Lists searched_;
  Range walked_range_;
  Range searched_range_;
  bool by_left_;
};

// A pattern: its lists are rows, and their keys are columns.
struct Blocks {
  Lists lists = {};
  const int* rows = nullptr;  // these three are for each block
  const int* lengths = nullptr;
  const Index* offsets = nullptr;
  const int* row_sizes = nullptr;
  const int* col_sizes = nullptr;
};

// The last three store only the blocks on and above the diagonal.
enum class Symmetry : unsigned char { kGeneral, kSymmetric, kAntisymmetric, kHermitian };

// How a block follows from a stored one.
struct Reading {
  static constexpr int kFlipped = 1;
  static constexpr int kNegated = 2;
  static constexpr int kConjugated = 4;
  int flags = 0;

  SMMFORGE_INLINE bool flipped() const { return (flags & kFlipped) != 0; }

  // Where element e of an m x n block is stored.
  SMMFORGE_INLINE int place(int e, int m, int n) const { return flipped() ? e / m + e % m * n : e; }

  template <class T>
  SMMFORGE_INLINE T operator()(T value) const {
    if constexpr (kIsComplex<T>) {
      if ((flags & kConjugated) != 0) value.im = -value.im;
      return (flags & kNegated) != 0 ? T{-value.re, -value.im} : value;
    } else {
      return (flags & kNegated) != 0 ? -value : value;
    }
  }
};

SMMFORGE_INLINE constexpr Reading mirror_of(Symmetry symmetry) {
  return {Reading::kFlipped | (symmetry == Symmetry::kAntisymmetric ? Reading::kNegated : 0) |
          (symmetry == Symmetry::kHermitian ? Reading::kConjugated : 0)};
}

// A stored matrix, perhaps transposed or conjugated.
struct View {
  Symmetry symmetry = Symmetry::kGeneral;
  bool transposed = false;
  bool conjugated = false;

  SMMFORGE_INLINE bool mirrors(int row, int col) const {
    return symmetry != Symmetry::kGeneral && (transposed ? col > row : row > col);
  }

  SMMFORGE_INLINE Reading at(int row, int col) const {
    return {(mirrors(row, col) ? mirror_of(symmetry).flags : 0) ^
            (transposed ? Reading::kFlipped : 0) ^ (conjugated ? Reading::kConjugated : 0)};
  }
};

// Of a result with a symmetry, DBCSR computes one of each two blocks that mirror each other, in a
// checkerboard. That decides the digits, since the two need not agree.
SMMFORGE_INLINE constexpr bool is_computed(Symmetry symmetry, int row, int col) {
  return symmetry == Symmetry::kGeneral || row == col || ((row + col) % 2 == 0) == (col > row);
}

// A view's values, for the blocks of some pattern.
struct Source {
  const void* values = nullptr;
  const Index* offsets = nullptr;  // negative for a block that the view lacks
  View view = {};
};

}  // namespace smmforge::kernel::pattern
