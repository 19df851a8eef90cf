// Makes sorted lists with no key twice, with a thread block for each. It reads a list's source once
// for each window of 65,536 keys that holds any, so empty stretches of a wide matrix cost nothing.
// The threads mark the keys in a bitmap, and then take one key of it each.
#pragma once

#include "pattern/sum_up/kernel.cuh"
#include "pattern/unite/arguments.cuh"

namespace smmforge::kernel::unite {

SMMFORGE_INLINE Share my_share() {
  return {thread_index() / kWarpSize, sum_up::kWarps, lane_index(), kWarpSize};
}

// Where the thread block's keys lie. It is worth finding only if one window may not hold them.
SMMFORGE_INLINE Range extent(const Arguments& args, Window& window) {
  if (args.width <= kWindowKeys) return {0, args.width};
  if (thread_index() == 0) {
    window.next = -args.width;
    window.end = 0;
  }
  sync_block();
  Range mine{args.width, 0};
  args.each_end(block_x(), my_share(), [&](int key) {
    mine = {smaller(mine.begin, key), larger(mine.end, key + 1)};
  });
  if (mine.end > 0) {
    atomic_max(&window.next, -mine.begin);
    atomic_max(&window.end, mine.end);
  }
  sync_block();
  return {-window.next, window.end};
}

// Marks the thread block's keys from `low` on, and finds where the next window starts.
SMMFORGE_INLINE Totals mark(const Arguments& args, Window& window, int low, int words) {
  sync_block();  // the last window has been read
  for (int w = thread_index(); w < words; w += kThreads) window.bits[w] = 0;
  if (thread_index() == 0) window.next = -args.width;
  sync_block();
  int next = args.width;
  const Totals totals = args.each_key(block_x(), my_share(), [&](int key) {
    if (key < low) return;
    const int word = (key - low) / 32;
    const unsigned bit = 1U << (key - low) % 32;
    if (word >= words) {
      next = smaller(next, key);
    } else if ((window.bits[word] & bit) == 0) {
      atomic_or(&window.bits[word], bit);
    }
  });
  if (next < args.width) atomic_max(&window.next, -next);
  sync_block();
  return totals;
}

// Marks a list that is known to have every key, without reading its source.
SMMFORGE_INLINE void mark_all(const Arguments& args, Window& window, int low, int words) {
  sync_block();  // the last window has been read
  for (int w = thread_index(); w < words; w += kThreads)
    window.bits[w] = ~0U >> larger(0, 32 - (args.width - low - 32 * w));
  if (thread_index() == 0) window.next = -low - smaller(32 * words, args.width - low);
  sync_block();
}

// Returns the number of keys in the window.
SMMFORGE_INLINE int count_marks(Window& window, int words) {
  const int marks =
      scan::scan_chunk<int>([&](Index w) { return count_bits(window.bits[w]); }, words, 0,
                            [&](Index w, int before) { window.before[w] = before; });
  sync_block();
  return marks;
}

// Returns the position of the mark that has `rank` marks before it.
SMMFORGE_INLINE int ranked_mark(const Window& window, int words, int rank) {
  int word = 0;
  for (int end = words; word + 1 < end;) {
    const int middle = (word + end) / 2;
    (window.before[middle] <= rank ? word : end) = middle;
  }
  return 32 * word + ranked_bit(window.bits[word], rank - window.before[word]);
}

SMMFORGE_INLINE void add_to_totals(Totals mine, Window& window, Totals* totals) {
  mine = {sum_over_lanes(mine.products), sum_over_lanes(mine.multiply_adds),
          sum_over_lanes(mine.skipped)};
  if (lane_index() == 0) window.totals[thread_index() / kWarpSize] = mine;
  sync_block();
  if (thread_index() >= static_cast<int>(sizeof(Totals) / sizeof(double))) return;
  double sum = 0;
  for (const Totals& each : window.totals) sum += (&each.products)[thread_index()];
  atomic_add(&totals->products + thread_index(), sum);
}

// Two neighbours in different windows are not counted as such, which matters to no estimate.
SMMFORGE_INLINE void tally_marks(const Arguments& args, Window& window, int low, int words) {
  const int marks = count_marks(window, words);
  Tally mine;
  SMMFORGE_UNROLL_BY(1)
  for (int rank = thread_index(); rank < marks; rank += kThreads) {
    const int at = ranked_mark(window, words, rank);
    const bool follows = at > 0 && (window.bits[(at - 1) / 32] >> (at - 1) % 32 & 1) != 0;
    mine.add_block(block_x(), low + at, args.elements(block_x(), low + at), follows ? 1 : 0);
  }
  mine = sum_up::sum_over_threads(mine, marks, window.tallies);
  if (thread_index() == 0) window.of_list += mine;
}

// Says where the list's next key and the elements of its block go.
struct Cursor {
  int place = 0;
  Index offset = 0;
};

SMMFORGE_INLINE void write_marks(const Arguments& args, Window& window, int low, int words,
                                 Cursor& next) {
  const int marks = count_marks(window, words);
  const pattern::Arrays& to = args.to;
  SMMFORGE_UNROLL_BY(1)
  for (int w = thread_index(); to.words != nullptr && w < words; w += kThreads)
    to.words[Index{block_x()} * words + w] = {window.bits[w], next.place + window.before[w]};
  for (int first = 0; first < marks; first += kThreads) {
    const int rank = first + thread_index();
    const int key = low + ranked_mark(window, words, smaller(rank, marks - 1));
    if (rank < marks) to.name(next.place + rank, block_x(), key);
    if (to.offsets == nullptr) continue;
    const int length = rank < marks ? args.elements(block_x(), key) : 0;
    Index all = 0;
    const Index before = scan::sum_before_thread<Index>(length, all);
    if (rank < marks) to.place(next.place + rank, next.offset + before, length);
    next.offset += all;
  }
  next.place += marks;
}

SMMFORGE_INLINE void sort_lists(const Arguments& args) {
  Window& window = *reinterpret_cast<Window*>(shared_memory());
  await_earlier_kernels();
  const bool counting = args.tallies != nullptr;
  if (thread_index() == 0) window.of_list = {};
  Cursor next;
  if (!counting) next.place = args.to.starts[block_x()];
  if (args.to.offsets != nullptr) next.offset = args.first_elements[block_x()];
  const bool is_full = !counting && args.to.starts[block_x() + 1] - next.place == args.width;
  const Range keys = is_full ? Range{0, args.width} : extent(args, window);
  for (int low = keys.begin; low < keys.end; low = -window.next) {
    const int words = smaller(kWindowWords, (keys.end - low - 1) / 32 + 1);
    if (is_full) {
      mark_all(args, window, low, words);
    } else {
      const Totals named = mark(args, window, low, words);
      if (args.totals != nullptr && low == keys.begin) add_to_totals(named, window, args.totals);
    }
    counting ? tally_marks(args, window, low, words) : write_marks(args, window, low, words, next);
  }
  if (counting && thread_index() == 0) args.tallies[block_x()] = window.of_list;
}

}  // namespace smmforge::kernel::unite
