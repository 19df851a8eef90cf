// Moves a field between layouts in one pass, or adds fields across layouts.
//
// A thread block takes a tile of points. Its threads go through the tile along i or along j,
// whichever a layout has consecutive in memory. Values pass through shared memory only between
// layouts that differ in this.
#pragma once

#include "common/warp.cuh"
#include "pencil/layout.cuh"

namespace smmforge::kernel::pencil {

template <Tile Size>
SMMFORGE_INLINE Extent corner_of(unsigned tile, Extent box) {
  const unsigned across = ceil_div(box.x, Size.i);
  const unsigned down = ceil_div(box.y, Size.j);
  const unsigned rest = tile / Size.planes;
  return {static_cast<int>(rest % across * Size.i), static_cast<int>(rest / across % down * Size.j),
          static_cast<int>((rest / across / down * Size.planes + tile % Size.planes) * Size.k)};
}

// A thread's points of a tile, as one layout orders them.
template <Tile Size>
class Walk {
 public:
  static constexpr int kCount = Size.i * Size.j * Size.k / Size.threads;

  SMMFORGE_INLINE Walk(const Route& route, Layout layout, Extent box, Extent corner, Extent end)
      : map_(map_of(layout, route.order, route.width, box)),
        along_j_(runs_along_j(layout, route.order)),
        corner_(corner),
        end_(end) {}

  SMMFORGE_INLINE bool along_j() const { return along_j_; }

  SMMFORGE_INLINE bool inside(int n) const {
    const Extent p = point(n);
    return corner_.x + p.x < end_.x && corner_.y + p.y < end_.y && corner_.z + p.z < end_.z;
  }

  SMMFORGE_INLINE Index offset(int n) const {
    const Extent p = point(n);
    return map_.at(corner_.x + p.x, corner_.y + p.y, corner_.z + p.z);
  }

  // The odd pitch keeps both directions free of bank conflicts.
  SMMFORGE_INLINE int staged(int n) const {
    const Extent p = point(n);
    return p.x + (Size.i + 1) * (p.y + Size.j * p.z);
  }

  template <class T>
  SMMFORGE_INLINE void load(T (&values)[kCount], const void* field) const {
    SMMFORGE_UNROLL
    for (int n = 0; n < kCount; ++n)
      values[n] = inside(n) ? static_cast<const T*>(field)[offset(n)] : T{};
  }

  template <class T>
  SMMFORGE_INLINE void store(void* field, const T (&values)[kCount]) const {
    SMMFORGE_UNROLL
    for (int n = 0; n < kCount; ++n) {
      if (inside(n)) static_cast<T*>(field)[offset(n)] = values[n];
    }
  }

 private:
  SMMFORGE_INLINE Extent point(int n) const {
    const unsigned fast_side = along_j_ ? Size.j : Size.i;
    const unsigned thread = thread_index() % Size.threads;
    const auto fast = static_cast<int>(thread % fast_side);
    const auto slow = static_cast<int>((thread + n / Size.k * Size.threads) / fast_side);
    return {along_j_ ? slow : fast, along_j_ ? fast : slow, n % Size.k};
  }

  Map map_;
  bool along_j_;
  Extent corner_;
  Extent end_;
};

// Hands the values of one walk to the threads that have those points in another.
template <class T, Tile Size>
SMMFORGE_INLINE void turn(T (&values)[Walk<Size>::kCount], const Walk<Size>& from,
                          const Walk<Size>& to) {
  if (from.along_j() == to.along_j()) return;
  T* stage = reinterpret_cast<T*>(shared_memory());
  SMMFORGE_UNROLL
  for (int n = 0; n < Walk<Size>::kCount; ++n) stage[from.staged(n)] = values[n];
  sync_block();
  SMMFORGE_UNROLL
  for (int n = 0; n < Walk<Size>::kCount; ++n) values[n] = stage[to.staged(n)];
}

// The generic kernel has a width of 0, and reads its route from the arguments.
template <class T, bool Adds, Route Fixed, Tile Size>
SMMFORGE_INLINE void move_tile(const Arguments& args) {
  constexpr int kCount = Walk<Size>::kCount;
  const Route route = Fixed.width > 0 ? Fixed : args.route;
  const Extent corner = corner_of<Size>(block_x(), args.box);
  const Walk<Size> home(route, route.home, args.box, corner, args.box);
  const Walk<Size> first(route, route.others[0], args.box, corner, args.box);
  const Walk<Size> second(route, route.others[1], args.box, corner, args.box);
  const bool two = route.others[1] != Layout::kNone;
  await_earlier_kernels();
  T values[kCount];
  home.load(values, args.home);
  if constexpr (Adds) {
    T terms[2][kCount];
    first.load(terms[0], args.others[0]);
    if (two) second.load(terms[1], args.others[1]);
    turn(terms[0], first, home);
    if (two && first.along_j() != home.along_j() && second.along_j() != home.along_j())
      sync_block();
    if (two) turn(terms[1], second, home);
    SMMFORGE_UNROLL
    for (int n = 0; n < kCount; ++n) {
      values[n] += terms[0][n];
      if (two) values[n] += terms[1][n];
    }
    home.store(args.home, values);
  } else {
    const bool second_first = two && second.along_j() == home.along_j();
    if (second_first) second.store(args.others[1], values);
    if (two && first.along_j() == home.along_j()) {
      first.store(args.others[0], values);
      turn(values, home, second);
    } else {
      turn(values, home, first);
      first.store(args.others[0], values);
    }
    if (two && !second_first) second.store(args.others[1], values);
  }
}

}  // namespace smmforge::kernel::pencil
