// Small pieces built on the intrinsics.
#pragma once

#include "common/intrinsics.cuh"

namespace smmforge::kernel {

SMMFORGE_INLINE int lane_index() { return thread_index() & (kWarpSize - 1); }

// The shuffle tells the compiler that the value is the same across the warp.
SMMFORGE_INLINE int warp_index() { return shuffle(thread_index() >> 5, 0); }

template <class R>
SMMFORGE_INLINE void atomic_add(Complex<R>* target, Complex<R> value) {
  atomic_add(&target->re, value.re);
  atomic_add(&target->im, value.im);
}

// Over each aligned group of `lanes` lanes, a power of two. All lanes of a group get the same bits.
template <class T>
SMMFORGE_INLINE T sum_over_lanes(T value, int lanes = kWarpSize) {
  for (int step = lanes / 2; step > 0; step /= 2) value += shuffle(value, lane_index() ^ step);
  return value;
}

template <class R>
SMMFORGE_INLINE Complex<R> sum_over_lanes(Complex<R> value) {
  return {sum_over_lanes(value.re), sum_over_lanes(value.im)};
}

SMMFORGE_INLINE int most_over_lanes(int value) {
  for (int step = kWarpSize / 2; step > 0; step /= 2) {
    value = larger(value, shuffle(value, lane_index() ^ step));
  }
  return value;
}

// One of `parts` consecutive pieces of nearly equal length. However the products round, they rise
// with `part`, so the pieces cover the whole exactly. A warp asks together.
SMMFORGE_INLINE Range share_of(Range whole, int part, int parts) {
  const int length = whole.end - whole.begin;
  const float each = divide_roughly(static_cast<float>(length), static_cast<float>(parts));
  const auto edge = [&](int i) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): nothing is negative
    const auto nearest = static_cast<int>(static_cast<float>(i) * each + 0.5F);
    return i == parts ? length : smaller(nearest, length);
  };
  return {shuffle(whole.begin + edge(part), 0), shuffle(whole.begin + edge(part + 1), 0)};
}

// How many elements lie between the last 16-byte boundary and `pointer`.
template <class T>
SMMFORGE_INLINE int misalignment(const T* pointer) {
  return static_cast<int>(reinterpret_cast<Address>(pointer) % 16 / sizeof(T));
}

// The part of `length` elements at `pointer` that the bulk engine can move.
template <class T>
SMMFORGE_INLINE Range aligned_part(const T* pointer, int length) {
  constexpr int kPerUnit = 16 / sizeof(T);
  const int begin = smaller((kPerUnit - misalignment(pointer)) % kPerUnit, length);
  return {begin, begin + (length - begin) / kPerUnit * kPerUnit};
}

}  // namespace smmforge::kernel
