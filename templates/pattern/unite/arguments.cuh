// What the host and the kernel that makes sorted lists agree on. Each kind of source names a list's
// keys in any order and any number of times.
#pragma once

#include "pattern/lists.cuh"
#include "pattern/sum_up/arguments.cuh"

namespace smmforge::kernel::unite {

using pattern::Lists;
using pattern::Symmetry;
using pattern::Tally;
using pattern::Totals;

// Which of a list's keys a thread names. It is lane `inner` of warp `outer`.
struct Share {
  int outer = 0;
  int outers = 1;
  int inner = 0;
  int inners = 1;
  bool has_words = false;  // The caller takes the keys of sets that have an index from Sets::word.
};

// The union of a few sets of lists, whose keys may be in any order.
struct Sets {
  static constexpr int kMost = 6;
  Lists lists[kMost] = {};  // Those that are not used have no starts, and come last.

  // A set may have an index only if one window holds all keys.
  SMMFORGE_INLINE unsigned word(int list, int number) const {
    unsigned bits = 0;
    SMMFORGE_UNROLL
    for (const Lists& set : lists) {
      if (set.words != nullptr) bits |= set.word_with(list, 32 * number).bits;
    }
    return bits;
  }

  SMMFORGE_INLINE Totals each_key(int list, Share share, auto visit) const {
    SMMFORGE_UNROLL
    for (const Lists& set : lists) {
      if (set.starts == nullptr) break;
      if (share.has_words && set.words != nullptr) continue;
      const Range range = set.of(list);
      // A thread seldom has a second key, and a process's first product waits for this to compile.
      SMMFORGE_UNROLL_BY(1)
      for (int at = range.begin + share.outer * share.inners + share.inner; at < range.end;
           at += share.outers * share.inners)
        visit(set.keys[at]);
    }
    return {};
  }
};

// The blocks of A * B. A product is skipped if its two weights multiply to less than 1.
struct Products {
  pattern::Blocks a = {};
  pattern::Blocks b = {};
  const double* a_weights = nullptr;  // null without a filter
  const double* b_weights = nullptr;
  Lists within = {};  // if given, all the blocks that C may have
  Symmetry symmetry = Symmetry::kGeneral;

  SMMFORGE_INLINE Totals each_key(int row, Share share, auto visit) const {
    Totals totals;
    const Range mine = a.lists.of(row);
    for (int left = mine.begin + share.outer; left < mine.end; left += share.outers) {
      const int k = a.lists.keys[left];
      const double weight = a_weights != nullptr ? a_weights[left] : 0;
      const Range across = b.lists.of(k);
      int products = 0;
      int skipped = 0;
      int width = 0;
      SMMFORGE_UNROLL_BY(2)
      for (int right = across.begin + share.inner; right < across.end; right += share.inners) {
        const int col = b.lists.keys[right];
        const bool light = a_weights != nullptr && weight * b_weights[right] < 1;
        if (!pattern::is_computed(symmetry, row, col)) continue;
        if (within.starts != nullptr && within.find(row, col) < 0) continue;
        ++(light ? skipped : products);
        if (light) continue;
        width += b.col_sizes[col];
        visit(col);
      }
      totals.products += products;
      totals.skipped += skipped;
      totals.multiply_adds += 1.0 * a.lengths[left] * width;
    }
    return totals;
  }

  // Those of the rows of B that it reads.
  SMMFORGE_INLINE void each_end(int row, Share share, auto visit) const {
    const Range mine = a.lists.of(row);
    for (int left = mine.begin + share.outer * share.inners + share.inner; left < mine.end;
         left += share.outers * share.inners) {
      const Range across = b.lists.of(a.lists.keys[left]);
      if (across.begin == across.end) continue;
      visit(b.lists.keys[across.begin]);
      visit(b.lists.keys[across.end - 1]);
    }
  }
};

// A pattern seen more coarsely. A list unites a group of its rows, and a column stands for a span
// of keys. Where the rows of a group form panels, a key is that times `band`, plus the panel.
struct Groups {
  Lists members = {};
  Lists lists = {};
  const Range* spans = nullptr;
  int panel_members = 1;
  int band = 1;
  Symmetry symmetry = Symmetry::kGeneral;  // only the blocks that are computed count

  SMMFORGE_INLINE Totals each_key(int group, Share share, auto visit) const {
    const Range mine = members.of(group);
    for (int member = mine.begin + share.outer; member < mine.end; member += share.outers) {
      const int row = members.keys[member];
      const int panel = member / panel_members % band;
      const Range across = lists.of(row);
      for (int at = across.begin + share.inner; at < across.end; at += share.inners) {
        if (!pattern::is_computed(symmetry, row, lists.keys[at])) continue;
        const Range span = spans[lists.keys[at]];
        SMMFORGE_UNROLL_BY(1)
        for (int key = span.begin; key < span.end; ++key) visit(key * band + panel);
      }
    }
    return {};
  }
};

// One of the three sources is given. With `tallies` the kernel writes each list's tally and adds to
// the totals. Otherwise it finds the prefix sums of those in `to.starts` and `first_elements`, and
// writes the other arrays.
struct Arguments {
  Sets sets = {};
  Products products = {};
  Groups groups = {};
  int count = 0;  // of lists
  int width = 0;  // a bound on the keys
  // These two are given if the lists are the rows of a pattern.
  const int* row_sizes = nullptr;
  const int* col_sizes = nullptr;
  Tally* tallies = nullptr;
  Totals* totals = nullptr;
  const Index* first_elements = nullptr;
  pattern::Arrays to = {};   // It may have words only if one window holds all keys.
  double most_elements = 0;  // if not 0, a CPU stops counting once it has passed these

  SMMFORGE_INLINE Totals each_key(int list, Share share, auto visit) const {
    if (sets.lists[0].starts != nullptr) return sets.each_key(list, share, visit);
    if (groups.members.starts != nullptr) return groups.each_key(list, share, visit);
    return products.each_key(list, share, visit);
  }

  // Names keys between which all of a list's lie.
  SMMFORGE_INLINE void each_end(int list, Share share, auto visit) const {
    if (products.a.lists.starts != nullptr) return products.each_end(list, share, visit);
    each_key(list, share, visit);
  }

  SMMFORGE_INLINE int elements(int list, int key) const {
    return row_sizes != nullptr ? row_sizes[list] * col_sizes[key] : 0;
  }
};

// A list is marked in shared memory, a window of keys at a time.
inline constexpr int kThreads = scan::kThreads;
inline constexpr int kOccupancy = 6;
inline constexpr int kWindowWords = scan::kChunk;
inline constexpr int kWindowKeys = 32 * kWindowWords;

struct Window {
  Index warp_sums[sum_up::kWarps];
  int next;  // minus the least key past the window
  int end;   // past the greatest key
  unsigned bits[kWindowWords];
  int before[kWindowWords + 1];  // This counts the keys of the window before each word.
  Totals totals[sum_up::kWarps];
  Tally tallies[sum_up::kWarps];
  Tally of_list;
};

}  // namespace smmforge::kernel::unite
