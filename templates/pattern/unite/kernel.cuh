// Makes sorted lists with no key twice, with a thread block for each. It reads a list's source once
// for each window of 65,536 keys that holds any, so empty stretches of a wide matrix cost nothing.
// The threads mark the keys in a bitmap, and then take one key of it each.
#pragma once

#include "pattern/sum_up/kernel.cuh"
#include "pattern/unite/arguments.cuh"

namespace smmforge::kernel::unite {

SMMFORGE_INLINE Share my_share() {
  return {thread_index() / kWarpSize, sum_up::kWarps, lane_index(), kWarpSize, true};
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
  SMMFORGE_UNROLL_BY(1)
  for (int w = thread_index(); w < words; w += kThreads)
    window.bits[w] = args.sets.word(block_x(), w);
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

// Deals the marks of a window out to numbered turns, in their order. Where they are dense each bit
// has a turn, which is quicker than searching for the mark of a rank.
class Marks {
 public:
  struct Mark {
    int position;
    int rank;  // This is -1 if the turn has no mark.
  };

  SMMFORGE_INLINE Marks(Window& window, int words)
      : window_(window),
        words_(words),
        count_(scan::scan_chunk<int>([&](Index w) { return count_bits(window.bits[w]); }, words, 0,
                                     [&](Index w, int before) { window.before[w] = before; })) {
    sync_block();
  }

  SMMFORGE_INLINE int count() const { return count_; }
  SMMFORGE_INLINE int turns() const { return is_dense() ? 32 * words_ : count_; }
  SMMFORGE_INLINE bool has(int position) const {
    return position >= 0 && (window_.bits[position >> 5] >> (position & 31) & 1) != 0;
  }

  SMMFORGE_INLINE Mark at(int turn) const {
    if (turn >= turns() || (is_dense() && !has(turn))) return {0, -1};
    if (is_dense())
      return {turn, window_.before[turn >> 5] + bits_below(window_.bits[turn >> 5], turn & 31)};
    int word = 0;
    for (int end = words_; word + 1 < end;) {
      const int middle = (word + end) / 2;
      (window_.before[middle] <= turn ? word : end) = middle;
    }
    return {32 * word + ranked_bit(window_.bits[word], turn - window_.before[word]), turn};
  }

 private:
  SMMFORGE_INLINE bool is_dense() const { return count_ >= 16 * words_; }

  const Window& window_;
  int words_;
  int count_;
};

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
  const Marks marks(window, words);
  Tally mine;
  SMMFORGE_UNROLL_BY(1)
  for (int turn = thread_index(); turn < marks.turns(); turn += kThreads) {
    const auto [at, rank] = marks.at(turn);
    if (rank >= 0)
      mine.add_block(block_x(), low + at, args.elements(block_x(), low + at),
                     marks.has(at - 1) ? 1 : 0);
  }
  mine = sum_up::sum_over_threads(mine, marks.turns(), window.tallies);
  if (thread_index() == 0) window.of_list += mine;
}

// Says where the list's next key and the elements of its block go.
struct Cursor {
  int place = 0;
  Index offset = 0;
};

SMMFORGE_INLINE void write_marks(const Arguments& args, Window& window, int low, int words,
                                 Cursor& next) {
  const Marks marks(window, words);
  const pattern::Arrays& to = args.to;
  SMMFORGE_UNROLL_BY(1)
  for (int w = thread_index(); to.words != nullptr && w < words; w += kThreads)
    to.words[Index{block_x()} * words + w] = {window.bits[w], next.place + window.before[w]};
  for (int first = 0; first < marks.turns(); first += kThreads) {
    const auto [at, rank] = marks.at(first + thread_index());
    if (rank >= 0) to.name(next.place + rank, block_x(), low + at);
    if (to.offsets == nullptr) continue;
    const int length = rank >= 0 ? args.elements(block_x(), low + at) : 0;
    Index all = 0;
    const auto before = scan::sum_before_thread<Index>(length, all);
    if (rank >= 0) to.place(next.place + rank, next.offset + before, length);
    next.offset += all;
  }
  next.place += marks.count();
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
