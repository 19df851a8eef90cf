// How kernels see the pattern of a block-sparse matrix.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::pattern {

// Which of 32 keys a list has, and the position of the first of them.
struct alignas(8) Word {
  unsigned bits;
  int first;

  // The list must have the key.
  SMMFORGE_INLINE int place_of(int key) const {
    return first + count_bits(bits & ((1U << (key & 31)) - 1));
  }

  // Returns the position of one of its keys, or -1.
  SMMFORGE_INLINE int find(int key) const {
    return (bits >> (key & 31) & 1) != 0 ? place_of(key) : -1;
  }
};

// Keys in rising order, and perhaps an index of them.
struct List {
  const int* keys;
  Range range;
  const Word* words;

  SMMFORGE_INLINE int length() const { return range.end - range.begin; }

  // The first position whose key is not less. Keys rise by at least 1, so a list with few gaps
  // needs few probes.
  SMMFORGE_INLINE int lower_bound(int key) const {
    if (length() == 0 || key <= keys[range.begin]) return range.begin;
    if (key > keys[range.end - 1]) return range.end;
    int low = larger(range.begin, range.end - 1 - (keys[range.end - 1] - key));
    for (int high = range.begin + smaller(length() - 1, key - keys[range.begin]); low < high;) {
      const int middle = low + (high - low) / 2;
      keys[middle] < key ? low = middle + 1 : high = middle;
    }
    return low;
  }

  // Where the key is, or -1.
  SMMFORGE_INLINE int find(int key) const {
    if (words != nullptr) return words[key >> 5].find(key);
    const int at = lower_bound(key);
    return at < range.end && keys[at] == key ? at : -1;
  }
};

// List r is keys[starts[r]] up to keys[starts[r + 1]].
struct Lists {
  const int* starts = nullptr;
  const int* keys = nullptr;
  const Word* words = nullptr;  // for lists that are long and not too sparse
  int words_each = 0;

  SMMFORGE_INLINE Range of(int list) const { return {starts[list], starts[list + 1]}; }

  SMMFORGE_INLINE List operator[](int list) const {
    return {keys, of(list), words != nullptr ? words + Index{list} * words_each : nullptr};
  }

  // The lists must have an index.
  SMMFORGE_INLINE Word word_with(int list, int key) const {
    return words[Index{list} * words_each + (key >> 5)];
  }

  SMMFORGE_INLINE int find(int list, int key) const { return (*this)[list].find(key); }
};

// The keys that two lists have in common. It walks the shorter list and searches the longer.
class Overlap {
 public:
  struct Match {
    int key = -1;  // if there is none
    int left = 0;  // its positions
    int right = 0;
  };

  SMMFORGE_INLINE Overlap(List left, List right)
      : by_left_(left.length() <= right.length()),
        walked_(by_left_ ? left : right),
        searched_(by_left_ ? right : left) {}

  SMMFORGE_INLINE int candidates() const { return walked_.length(); }

  // Any number may be asked for.
  SMMFORGE_INLINE Match match(int candidate) const {
    if (candidate >= candidates()) return {};
    const int mine = walked_.range.begin + candidate;
    const int key = walked_.keys[mine];
    const int other = searched_.find(key);
    if (other < 0) return {};
    return {key, by_left_ ? mine : other, by_left_ ? other : mine};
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
  bool by_left_;
  List walked_;
  List searched_;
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

// A kernel writes a new pattern to these arrays. Lists that are no pattern have only the first
// three.
struct Arrays {
  int* starts = nullptr;
  int* keys = nullptr;
  int* rows = nullptr;  // This has the list that each key is in.
  int* lengths = nullptr;
  Index* offsets = nullptr;
  Word* words = nullptr;
  int words_each = 0;

  SMMFORGE_INLINE void name(int at, int row, int col) const {
    rows[at] = row;
    keys[at] = col;
  }

  SMMFORGE_INLINE void place(int at, Index offset, int length) const {
    offsets[at] = offset;
    lengths[at] = length;
  }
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
