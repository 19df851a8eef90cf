// Unions of sorted lists, with a thread block for each. It reads a union's lists once for each
// window of 65,536 keys that holds any, so empty stretches of a wide matrix cost nothing.
#pragma once

#include "join/arguments.cuh"
#include "scan/kernel.cuh"

namespace smmforge::kernel::join {

template <class Visit>
SMMFORGE_INLINE void each_key(const Union& u, int row, Visit visit) {
  const int end = u.left.starts[row + 1];
  for (int e = u.left.starts[row] + thread_index() / kWarpSize; e < end; e += kWarps) {
    const int list = u.left.keys[e];
    const int list_end = u.right.starts[list + 1];
    for (int f = u.right.starts[list] + lane_index(); f < list_end; f += kWarpSize) {
      const int key = u.right.keys[f];
      if (u.first_panels == nullptr) {
        visit(key);
        continue;
      }
      for (int panel = u.first_panels[key]; panel < u.end_panels[key]; ++panel) {
        visit(panel * kBand + e / u.panel_members % kBand);
      }
    }
  }
}

// Calls put(place, key) for the keys of the thread block's union, and returns their number.
template <class Put>
SMMFORGE_INLINE int unite(const Union& u, Put put) {
  Window& window = *reinterpret_cast<Window*>(shared_memory());
  int found = 0;
  for (int low = 0; low < u.width;) {
    const int words = smaller(kWindowWords, (u.width - low - 1) / 32 + 1);
    sync_block();  // the last window has been read
    for (int w = thread_index(); w < words; w += kThreads) window.bits[w] = 0;
    if (thread_index() == 0) window.next = -u.width;
    sync_block();
    int next = u.width;
    each_key(u, block_x(), [&](int key) {
      if (key < low) return;
      const int word = (key - low) / 32;
      const unsigned bit = 1U << (key - low) % 32;
      if (word >= words) {
        next = smaller(next, key);
      } else if ((window.bits[word] & bit) == 0) {
        atomic_or(&window.bits[word], bit);
      }
    });
    if (next < u.width) atomic_max(&window.next, -next);
    sync_block();
    for (int w = thread_index(); w < words; w += kThreads)
      window.counts[w] = count_bits(window.bits[w]);
    sync_block();
    found += scan::scan_tile(window.counts, words, 0, [&](Index word, int before) {
      for (unsigned left = word < words ? window.bits[word] : 0; left != 0; left &= left - 1) {
        put(found + before++, low + static_cast<int>(word) * 32 + lowest_bit(left));
      }
    });
    low = -window.next;
  }
  return found;
}

SMMFORGE_INLINE void count_union(const Arguments& args) {
  await_earlier_kernels();
  const int found = unite(args.united, [](int /*place*/, int /*key*/) {});
  if (thread_index() != 0) return;
  args.starts[block_x()] = found;
  atomic_add<double>(&args.totals->count, found);
}

SMMFORGE_INLINE void list_union(const Arguments& args) {
  await_earlier_kernels();
  const int start = args.starts[block_x()];
  unite(args.united, [&](int place, int key) {
    args.united.keys[start + place] = key;
    args.united.rows[start + place] = block_x();
  });
}

}  // namespace smmforge::kernel::join
