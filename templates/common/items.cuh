// A functor does the same to each of many items, and is written once for the GPU and the CPU.
//
// A functor is a struct of its arguments with a kName, and with
//
//   template <class T> void run(Index item, auto lanes) const;
//
// where T is the element type. An item has `lanes.count` threads, a power of two up to a warp, and
// on a CPU one. They are told apart by `lanes.index`, and should each load `lanes.kTogether` values
// before they use the first. All threads of a warp must reach the same exchanges. A functor that
// sets kIsLean needs few registers, and so gets more threads. One that has a type Shared gets such
// a struct for each item from `lanes.shared`, and must have a whole warp.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel {

template <class... Functors>
struct FunctorList {};

// This is the launch argument. Only FunctorFamily::arguments makes one.
struct Items {
  Index count;
  int lanes;
  int functor;  // This is its number in the family's list.
  alignas(8) char bytes[384];
};

inline constexpr int kAnyFunctor = -1;

template <class Functor>
inline constexpr bool kSharesMemory = requires {
  typename Functor::Shared;
};

// These are the lanes of work that one thread does alone.
struct OneLane {
  static constexpr int kTogether = 1;
  static constexpr int index = 0;
  static constexpr int count = 1;

  static SMMFORGE_INLINE auto sum(auto value) { return value; }
  static SMMFORGE_INLINE double most(double value) { return value; }
  static SMMFORGE_INLINE bool any(bool vote) { return vote; }
};

// Calls put(e, get(e)) for this lane's share of `length` elements.
SMMFORGE_INLINE void each_element(auto lanes, int length, auto get, auto put) {
  constexpr int kTogether = decltype(lanes)::kTogether;
  for (int first = lanes.index; first < length; first += kTogether * lanes.count) {
    decltype(get(0)) values[kTogether] = {};
    SMMFORGE_UNROLL
    for (int i = 0; i < kTogether; ++i) {
      if (first + i * lanes.count < length) values[i] = get(first + i * lanes.count);
    }
    SMMFORGE_UNROLL
    for (int i = 0; i < kTogether; ++i) {
      if (first + i * lanes.count < length) put(first + i * lanes.count, values[i]);
    }
  }
}

}  // namespace smmforge::kernel
