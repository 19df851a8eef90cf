// A thread's place in the stack kernel, and how its warp reads the stack.
#pragma once

#include "smm/engines.cuh"

namespace smmforge::kernel::smm {

// One product, with 0-based offsets.
struct Entry {
  int m;
  int n;
  int k;
  int a;
  int b;
  int c;
};

// A block of A, or the transpose of a block of B. The index of an element stays within 32 bits.
template <class T>
struct Operand {
  const T* buffer;
  unsigned start;
  int down;
  int across;

  SMMFORGE_INLINE const T* at(int row, int k) const {
    return buffer + (start + static_cast<unsigned>(row * down + k * across));
  }
};

template <class T, Specialisation P>
struct Team {
  static constexpr Specialisation kSpec = P;
  static constexpr Layout kLayout = layout_of(P);
  static constexpr bool kGeneric = P.m == 0;
  static constexpr int kWarps = P.warps_m * P.warps_n;
  static constexpr int kWarpRows = 8 * P.tile_m;
  static constexpr int kWarpCols = 8 * P.tile_n;
  static constexpr int kChunk = P.depth * kLayout.k_lanes;
  static constexpr int kTail = P.tail();

  // Unrolled over a short k, only the last steps need to test where k ends.
  static constexpr int kUnrolledChunks = !kGeneric && P.k <= 8 * kLayout.k_lanes ? 8 : 1;

  using Value = T;
  using Engine = EngineFor<T, P.math, P.tile_m, P.tile_n>;

  explicit SMMFORGE_INLINE Team(const Arguments& arguments)
      : args(arguments),
        index(warp_index() / kWarps),
        warp(kWarps == 1 ? 0 : warp_index() % kWarps),
        row(P.m == kLayout.team_rows ? 0 : block_y() * kLayout.team_rows),
        col(P.n == kLayout.team_cols ? 0 : block_z() * kLayout.team_cols) {}

  SMMFORGE_INLINE int thread() const { return warp * kWarpSize + lane_index(); }

  // Where the warp's tile starts inside the team's.
  SMMFORGE_INLINE int warp_row() const { return P.warps_m == 1 ? 0 : warp % P.warps_m * kWarpRows; }
  SMMFORGE_INLINE int warp_col() const { return P.warps_n == 1 ? 0 : warp / P.warps_m * kWarpCols; }

  // How much of an m x n block lies at or beyond the start of the warp's tile. Where the tiles
  // divide the block this is a constant, and the edge tests compile away.
  SMMFORGE_INLINE int rows_left(int m) const {
    return !kGeneric && P.m % (kWarpRows * P.warps_m) == 0 ? kWarpRows : m - row - warp_row();
  }
  SMMFORGE_INLINE int cols_left(int n) const {
    return !kGeneric && P.n % (kWarpCols * P.warps_n) == 0 ? kWarpCols : n - col - warp_col();
  }

  // Whether the entry's block lies outside the warp's tile. For a merge, the warps of a team must
  // end on the same block, so they skip only what lies outside the whole team's.
  SMMFORGE_INLINE bool may_skip(const Entry& entry) const {
    return P.merge != 0 ? entry.m <= row || entry.n <= col
                        : rows_left(entry.m) <= 0 || cols_left(entry.n) <= 0;
  }

  // The operands of an entry, from the first row and column of the team's tile.
  SMMFORGE_INLINE Operand<T> a_of(const Entry& entry) const {
    return {static_cast<const T*>(args.a), static_cast<unsigned>(entry.a) + row, 1, entry.m};
  }
  SMMFORGE_INLINE Operand<T> b_of(const Entry& entry) const {
    const bool transposed =
        kGeneric ? larger(entry.n, entry.k) <= args.transpose_limit : P.b_transposed;
    const int down = transposed ? 1 : entry.k;
    return {static_cast<const T*>(args.b), static_cast<unsigned>(entry.b) + col * down, down,
            transposed ? entry.n : 1};
  }

  SMMFORGE_INLINE void sync() const {
    if constexpr (kWarps == 1) {
      sync_warp();
    } else if constexpr (P.teams == 1) {
      sync_block();
    } else {
      sync_named(1 + index, kLayout.team_threads);
    }
  }

  SMMFORGE_INLINE bool mixed() const { return kGeneric && args.mixed != 0; }

  SMMFORGE_INLINE Entry read(int position) const {
    const int* fields = args.stack + static_cast<Index>(position) * args.stride;
    Entry entry{P.m, P.n, P.k, 0, 0, 0};
    if (mixed()) {
      entry = {fields[0], fields[1], fields[2], 0, 0, 0};
      if (entry.m > args.m || entry.n > args.n) entry = {};
      fields += 3;
    } else if (kGeneric) {
      entry = {args.m, args.n, args.k, 0, 0, 0};
    }
    entry.a = fields[0] - args.index_base;
    entry.b = fields[1] - args.index_base;
    entry.c = fields[2] - args.index_base;
    return entry;
  }

  const Arguments& args;
  int index;
  int warp;
  int row;  // where the team's tile starts in a C block
  int col;
};

// Hands out a range of the stack in order. Each lane holds one of 32 consecutive entries, so a
// warp waits for the stack once in 32 entries.
template <class TeamType>
class Window {
 public:
  SMMFORGE_INLINE Window(const TeamType& team, Range range) : team_(team), range_(range) {}

  // Positions count from 0, and the window must be moved to each multiple of 32 on the way.
  SMMFORGE_INLINE void move_to(int position) {
    if (position % kWarpSize != 0) return;
    // This is the warp's first read of global memory. All that it did before overlaps with the
    // kernel ahead of this one.
    await_earlier_kernels();
    mine_ = team_.read(smaller(range_.begin + position + lane_index(), range_.end - 1));
  }

  // Positions past the end repeat the last entry.
  SMMFORGE_INLINE Entry at(int position) const {
    const int lane = position % kWarpSize;
    Entry entry{TeamType::kSpec.m,      TeamType::kSpec.n,      TeamType::kSpec.k,
                shuffle(mine_.a, lane), shuffle(mine_.b, lane), shuffle(mine_.c, lane)};
    if constexpr (TeamType::kGeneric) {
      entry.m = shuffle(mine_.m, lane);
      entry.n = shuffle(mine_.n, lane);
      entry.k = shuffle(mine_.k, lane);
    }
    return entry;
  }

  // A bit for each entry of the window at `position` that starts a run, if runs are short there.
  SMMFORGE_INLINE unsigned short_runs(int position) const {
    const int before = shuffle(mine_.c, larger(lane_index() - 1, 0));
    const unsigned starts = ballot(mine_.c != before);
    const int entries = smaller(kWarpSize, range_.end - range_.begin - position);
    return 4 * count_bits(starts) >= entries ? starts | 1 : 0;
  }

 private:
  const TeamType& team_;
  Range range_;
  Entry mine_{};
};

}  // namespace smmforge::kernel::smm
