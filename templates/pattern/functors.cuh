// These functors make one pattern from others. An item has one thread.
#pragma once

#include "common/items.cuh"
#include "pattern/lists.cuh"

namespace smmforge::kernel::pattern {

// For each row.
struct NumberRows {
  static constexpr const char* kName = "number_rows";
  const int* starts;
  int* rows;

  template <class>
  SMMFORGE_INLINE void run(Index row, auto lanes) const {
    for (int at = starts[row] + lanes.index; at < starts[row + 1]; at += lanes.count)
      rows[at] = static_cast<int>(row);
  }
};

// For each word of an index.
struct IndexKeys {
  static constexpr const char* kName = "index_keys";
  Lists lists;
  Word* words;
  int words_each;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto /*lanes*/) const {
    const List list = lists[static_cast<int>(item / words_each)];
    const int low = static_cast<int>(item % words_each) * 32;
    Word word{0, list.lower_bound(low)};
    const int most = smaller(32, list.range.end - word.first);
    // The loads do not wait for each other if the loop does not end at the first key past the word.
    constexpr int kTogether = 8;
    for (int first = 0, last = 0; first < most && last < 32; first += kTogether) {
      SMMFORGE_UNROLL
      for (int i = 0; i < kTogether; ++i) {
        last = list.keys[word.first + smaller(first + i, most - 1)] - low;
        if (last < 32) word.bits |= 1U << last;
      }
    }
    words[item] = word;
  }
};

// Deals blocks out to their rows, in no order. Without `keys` it only counts them.
struct Deal {
  static constexpr const char* kName = "deal";
  const int* rows;
  const int* cols;
  bool mirrored;  // each block also stands for its mirror image
  bool upper;     // those below the diagonal are left out
  int* next;      // for each row
  int* keys;

  template <class>
  SMMFORGE_INLINE void run(Index at, auto lanes) const {
    const auto deal = [&](int row, int col) {
      if (upper && row > col) return;
      const int place = lanes.take_number(next + row);
      if (keys != nullptr) keys[place] = col;
    };
    deal(rows[at], cols[at]);
    if (mirrored && rows[at] != cols[at]) deal(cols[at], rows[at]);
  }
};

// Finds each wanted block's number and offset in a view of another pattern, or -1. Each takes three
// trips to memory, so an item is several blocks, which make them together.
struct Locate {
  static constexpr const char* kName = "locate";
  static constexpr int kEach = 3;
  Blocks wanted;
  int count;
  Blocks stored;
  View view;
  int* numbers;
  Index* offsets;

  SMMFORGE_INLINE constexpr int items() const { return ceil_div(count, kEach); }

  template <class>
  SMMFORGE_INLINE void run(Index item, auto /*lanes*/) const {
    int rows[kEach];
    int cols[kEach];
    int found[kEach];
    SMMFORGE_UNROLL
    for (int i = 0; i < kEach; ++i) {
      const Index at = smaller<Index>(item + Index{i} * items(), count - 1);
      const int row = wanted.rows[at];
      const int col = wanted.lists.keys[at];
      const bool flipped = view.at(row, col).flipped();
      rows[i] = flipped ? col : row;
      cols[i] = flipped ? row : col;
    }
    if (const Lists& lists = stored.lists; lists.words != nullptr) {
      SMMFORGE_UNROLL
      for (int i = 0; i < kEach; ++i) found[i] = lists.word_with(rows[i], cols[i]).find(cols[i]);
    } else {
      SMMFORGE_UNROLL
      for (int i = 0; i < kEach; ++i) found[i] = lists.find(rows[i], cols[i]);
    }
    Index places[kEach];
    SMMFORGE_UNROLL
    for (int i = 0; i < kEach; ++i) places[i] = found[i] < 0 ? -1 : stored.offsets[found[i]];
    SMMFORGE_UNROLL
    for (int i = 0; i < kEach; ++i) {
      const Index at = item + Index{i} * items();
      if (at >= count) continue;
      numbers[at] = found[i];
      offsets[at] = places[i];
    }
  }
};

using Functors = FunctorList<NumberRows, IndexKeys, Deal, Locate>;

}  // namespace smmforge::kernel::pattern
