// Measures how alike the rows of a square pattern are, so that like ones can share panels.
#pragma once

#include "pattern/lists.cuh"

namespace smmforge::kernel::planning {

// For every `stride`-th block (i, j), with one thread. It counts the columns that rows i and j both
// have.
struct CountShared {
  static constexpr const char* kName = "count_shared";
  pattern::Blocks blocks;
  int* shared;
  int stride = 1;

  template <class>
  SMMFORGE_INLINE void run(Index at, auto /*lanes*/) const {
    const pattern::List mine = blocks.lists[blocks.rows[at * stride]];
    const pattern::List other = blocks.lists[blocks.lists.keys[at * stride]];
    int count = 0;
    if (mine.words != nullptr) {
      for (int w = 0; w < blocks.lists.words_each; ++w)
        count += count_bits(mine.words[w].bits & other.words[w].bits);
    } else {
      for (int x = mine.range.begin, y = other.range.begin;
           x < mine.range.end && y < other.range.end;) {
        const int ahead = mine.keys[x] - other.keys[y];
        count += ahead == 0 ? 1 : 0;
        x += ahead <= 0 ? 1 : 0;
        y += ahead >= 0 ? 1 : 0;
      }
    }
    shared[at] = count;
  }
};

}  // namespace smmforge::kernel::planning
