// A team's sums for the current C block, and the ways they reach global memory. Every way adds
// atomically, so any order of entries is right.
#pragma once

#include "smm/team.cuh"

namespace smmforge::kernel::smm {

template <class TeamType>
class Accumulator {
  using T = typename TeamType::Value;
  using Engine = typename TeamType::Engine;
  static constexpr Specialisation kSpec = TeamType::kSpec;
  static constexpr Layout kLayout = TeamType::kLayout;

 public:
  struct Fragments {
    T a[Engine::kFragmentsA];
    T b[Engine::kFragmentsB];
  };

  explicit SMMFORGE_INLINE Accumulator(const TeamType& team) : team_(team) {}

  // Flushes the sums if the entry is for another C block than the last one.
  SMMFORGE_INLINE void aim_at(const Entry& entry) {
    const Target next{entry.c, entry.m, entry.n};
    if (target_.m != 0 && !same(target_, next)) flush();
    target_ = next;
  }

  // An add that misses L2 holds up those behind it. That binds only where large blocks are flushed
  // every few entries; elsewhere a prefetch delays the loads, and costs 5%.
  static constexpr bool kPrefetches =
      kSpec.flush == Flush::kBulk && kSpec.m * kSpec.n * kSpec.element_bytes >= 2048;

  SMMFORGE_INLINE void prefetch(const Entry& entry) const {
    const T* corner = corner_of({entry.c, entry.m, entry.n});
    const Range middle = aligned_part(corner, kSpec.m * kSpec.n);
    if (team_.thread() == 0)
      prefetch_to_l2(corner + middle.begin, (middle.end - middle.begin) * kSpec.element_bytes);
  }

  SMMFORGE_INLINE void step(const Fragments& fragments, const Entry& entry) {
    // Only the generic kernel gains from branching around the empty part of a tile.
    if constexpr (TeamType::kGeneric) {
      engine_.step(fragments.a, fragments.b, team_.rows_left(entry.m), team_.cols_left(entry.n));
    } else {
      engine_.step(fragments.a, fragments.b, kSpec.m, kSpec.n);
    }
  }

  // Every thread of the block calls this once, at the end.
  SMMFORGE_INLINE void finish() {
    if constexpr (kSpec.merge) {
      merge_teams();
    } else {
      if (target_.m != 0) flush();
      if (kSpec.flush == Flush::kBulk) await_bulk_sources();
    }
  }

 private:
  static SMMFORGE_INLINE int rows_of(const Target& target) {
    return TeamType::kGeneric ? target.m : kSpec.m;
  }
  static SMMFORGE_INLINE int cols_of(const Target& target) {
    return TeamType::kGeneric ? target.n : kSpec.n;
  }
  static SMMFORGE_INLINE bool same(const Target& x, const Target& y) {
    return x.c == y.c && rows_of(x) == rows_of(y) && cols_of(x) == cols_of(y);
  }
  static SMMFORGE_INLINE T* tile_of(int team) {
    return reinterpret_cast<T*>(shared_memory() + kLayout.tiles_offset) +
           team * kLayout.tile_elements;
  }

  SMMFORGE_INLINE T* corner_of(const Target& target) const {
    return static_cast<T*>(team_.args.c) + target.c + (team_.row + team_.col * rows_of(target));
  }

  // Calls put(address, alpha * sum) for each sum of this lane that lies inside the block. Rows and
  // columns count from the lane's first sum, so that most offsets and bounds are constants.
  template <bool Global, class Put>
  SMMFORGE_INLINE void drain_to(T* corner, int stride, Put put) {
    const T alpha = make_scalar<T>(team_.args.alpha_re, team_.args.alpha_im);
    const int top = Engine::row_lane();
    const int left = kSpec.math == Math::kFma ? Engine::col_lane() : 2 * Engine::k_lane();
    const int rows = team_.rows_left(rows_of(target_));
    const int cols = team_.cols_left(cols_of(target_));
    T* first = corner + (team_.warp_row() + top + (team_.warp_col() + left) * stride);
    if constexpr (Global) first = settled(first);
    engine_.drain([&](int row, int col, T sum) {
      if (row < rows && col < cols) put(first + (row - top + (col - left) * stride), alpha * sum);
    });
  }

  SMMFORGE_INLINE void stash(T* tile) {
    if constexpr (kSpec.flush == Flush::kBulk) {
      await_bulk_sources();
      team_.sync();  // the engine has read the tile's last contents
    }
    drain_to<false>(tile, kLayout.tile_stride, [](T* address, T value) { *address = value; });
  }

  SMMFORGE_INLINE void flush() {
    T* corner = corner_of(target_);
    if constexpr (kSpec.flush == Flush::kAtomic) {
      drain_to<true>(corner, rows_of(target_),
                     [](T* address, T value) { atomic_add(address, value); });
    } else {
      constexpr int kLength = kSpec.m * kSpec.n;
      T* tile = tile_of(team_.index) + misalignment(corner);
      stash(tile);
      fence_before_bulk();
      team_.sync();
      if (team_.thread() == 0) {
        const Range middle = aligned_part(corner, kLength);
        const int bytes = (middle.end - middle.begin) * kSpec.element_bytes;
        if (bytes > 0) add_bulk(corner + middle.begin, tile + middle.begin, bytes);
        if (middle.begin > 0) atomic_add(corner, tile[0]);
        if (middle.end < kLength) atomic_add(corner + middle.end, tile[middle.end]);
      }
    }
  }

  // Neighbouring teams mostly end on the same C block. Summing their tiles here, in team order,
  // saves most of the atomic adds, which would all come at the kernel's end.
  SMMFORGE_INLINE void merge_teams() {
    auto* targets = reinterpret_cast<Target*>(shared_memory() + kLayout.targets_offset);
    if (kSpec.load != Load::kDirect) sync_block();  // the tiles overlay the rings
    stash(tile_of(team_.index));
    if (team_.thread() == 0) targets[team_.index] = target_;
    sync_block();

    // Bit t is set if team t is the last of its neighbours on a C block.
    const Target mine = targets[smaller(lane_index(), kSpec.teams - 1)];
    const Target next = targets[smaller(lane_index() + 1, kSpec.teams - 1)];
    const bool goes_on = lane_index() + 1 < kSpec.teams && next.m != 0 && same(mine, next);
    const unsigned lasts = ballot(mine.m != 0 && !goes_on);

    for (int e = thread_index(); e < kLayout.team_rows * kLayout.team_cols; e += kLayout.threads) {
      const int row = e % kLayout.team_rows;
      const int col = e / kLayout.team_rows;
      T sum{};
      SMMFORGE_UNROLL
      for (int team = 0; team < kSpec.teams; ++team) {
        const Target& target = targets[team];
        if (team_.row + row >= rows_of(target) || team_.col + col >= cols_of(target)) continue;
        sum = sum + tile_of(team)[row + col * kLayout.tile_stride];
        if ((lasts >> team & 1) == 0) continue;
        atomic_add(corner_of(target) + (row + col * rows_of(target)), sum);
        sum = T{};
      }
    }
  }

  const TeamType& team_;
  Engine engine_;
  Target target_{};
};

}  // namespace smmforge::kernel::smm
