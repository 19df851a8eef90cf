// Runs the functors of common/items.cuh on a GPU. Consecutive threads share an item.
#pragma once

#include "common/items.cuh"
#include "common/prefix_sums.cuh"

namespace smmforge::kernel {

template <int Together>
struct GpuLanes {
  static constexpr int kTogether = Together;
  int index;
  int count;

  template <class Number>
  SMMFORGE_INLINE Number sum(Number value) const {
    return sum_over_lanes(value, count);
  }

  SMMFORGE_INLINE double most(double value) const {
    for (int apart = count / 2; apart > 0; apart /= 2)
      value = larger_or_nan(value, shuffle(value, lane_index() ^ apart));
    return value;
  }

  // Among all the lanes that must reach the same exchanges.
  SMMFORGE_INLINE bool any(bool vote) const { return count == 1 ? vote : ballot(vote) != 0; }

  // Of the lanes that vote yes, those before this one and all. The item must have a whole warp.
  SMMFORGE_INLINE Range rank(bool vote) const {
    const unsigned votes = ballot(vote);
    return {count_bits(votes % (1U << index)), count_bits(votes)};
  }

  // Gives the lanes room in their order from `next` on, moves `next` past all of it, and returns
  // where this lane's room starts. This and the next two need a whole warp too.
  template <class Number>
  static SMMFORGE_INLINE Number take_room(Number& next, Number length) {
    const Number end = next + sum_through_lane(length);
    next = shuffle(end, kWarpSize - 1);
    return end - length;
  }

  template <class Shared>
  static SMMFORGE_INLINE Shared& shared() {
    return reinterpret_cast<Shared*>(shared_memory())[thread_index() / kWarpSize];
  }

  static SMMFORGE_INLINE void sync() { sync_warp(); }

  static SMMFORGE_INLINE int take_number(int* counter) { return fetch_add(counter, 1); }
};

// Only a functor that may be wanted is instantiated.
template <class T, int Functor, int Number = 0, class First, class... Rest>
SMMFORGE_INLINE void run_functor(FunctorList<First, Rest...> /*list*/, const Items& args,
                                 Index item, auto lanes) {
  if constexpr (Functor == kAnyFunctor || Functor == Number) {
    // This lets the compiler use what the functor demands of its caller.
    if constexpr (kSharesMemory<First>) lanes = {lane_index(), kWarpSize};
    if (Functor == Number || args.functor == Number)
      return reinterpret_cast<const First*>(args.bytes)->template run<T>(item, lanes);
  }
  if constexpr (Functor != Number && sizeof...(Rest) > 0)
    run_functor<T, Functor, Number + 1>(FunctorList<Rest...>{}, args, item, lanes);
}

// With kAnyFunctor one kernel serves the whole list, which saves compiles where speed matters less.
template <class List, class T, int Functor, int Threads, int Together>
SMMFORGE_INLINE void run_items(const Items& args) {
  const Index thread = Index{block_x()} * Threads + thread_index();
  Index item = thread >> lowest_bit(args.lanes);
  GpuLanes<Together> lanes{thread_index() & (args.lanes - 1), args.lanes};
  await_earlier_kernels();
  if (item >= args.count) {
    if (args.lanes == 1 || args.lanes == kWarpSize) return;
    // These lanes get no element, but their warp needs them for its exchanges.
    item = args.count - 1;
    lanes.index = 1 << 30;
  }
  run_functor<T, Functor>(List{}, args, item, lanes);
}

}  // namespace smmforge::kernel
