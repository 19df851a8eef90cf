// Walks a range of the stack, loading fragments straight from global memory. L1 joins the loads
// that share a sector, and lets teams share blocks. It has banks, as shared memory does, and
// smm/banks.cuh says how the loads avoid conflicts there.
#pragma once

#include "smm/accumulator.cuh"

namespace smmforge::kernel::smm {

// One lane's loads from an operand. `first` is the first row of the warp's tile, of which `rows`
// exist, and `Step` is how many rows a fragment has. A twisted lane loads the fragments of each
// group in its own order; all their rows exist.
template <class T, int Step, int Twist>
class LaneLoader {
 public:
  SMMFORGE_INLINE LaneLoader(Operand<T> operand, int first, int lane_row, int rows, int lane_k)
      : operand_(operand), lane_row_(lane_row), rows_(rows) {
    SMMFORGE_UNROLL
    for (int i = 0; i < Twist; ++i) {
      const int row = fragment_row<Twist>(i ^ lane_twist<Twist>(lane_index()), lane_row);
      starts_[i] = settled(operand.at(first + row, lane_k));
    }
  }

  template <int Count>
  SMMFORGE_INLINE void load(T (&fragments)[Count], int more_k, bool k_exists) const {
    SMMFORGE_UNROLL
    for (int i = 0; i < Count; ++i) {
      const int more_rows = i / Twist * Twist * Step;
      const bool exists = k_exists && (Twist > 1 || more_rows + lane_row_ < rows_);
      const T* source = starts_[i % Twist] + (more_rows * operand_.down + more_k * operand_.across);
      fragments[i] = exists ? load_constant(source) : T{};
    }
  }

 private:
  Operand<T> operand_;
  int lane_row_;
  int rows_;
  const T* starts_[Twist];
};

template <int Twist, class T, int Count>
SMMFORGE_INLINE void untwist(T (&fragments)[Count]) {
  SMMFORGE_UNROLL
  for (int bit = 1; bit < Twist; bit *= 2) {
    const bool swap = (lane_twist<Twist>(lane_index()) & bit) != 0;
    SMMFORGE_UNROLL
    for (int i = 0; i < Count; ++i) {
      if ((i & bit) != 0) continue;
      const T low = fragments[i];
      fragments[i] = swap ? fragments[i + bit] : low;
      fragments[i + bit] = swap ? low : fragments[i + bit];
    }
  }
}

template <class TeamType>
SMMFORGE_INLINE void load_chunk(
    const TeamType& team, const Entry& entry, int first_k,
    typename Accumulator<TeamType>::Fragments (&fragments)[TeamType::kSpec.depth]) {
  using T = typename TeamType::Value;
  using Engine = typename TeamType::Engine;
  constexpr Banking kBanking = TeamType::kLayout.banking;
  SMMFORGE_UNROLL
  for (int group = 0; group < 2; ++group) {
    // Whole groups of `spread` steps come first, and then what is left as one group.
    constexpr int kDepth = TeamType::kSpec.depth;
    constexpr int kWhole = kDepth / kBanking.spread * kBanking.spread;
    const int first = group * kWhole;
    const int end = group == 0 ? kWhole : kDepth;
    if (first == end) continue;
    const int spread = group == 0 ? kBanking.spread : end - first;
    const int lane_k = first_k + first * TeamType::kLayout.k_lanes + Engine::k_lane() * spread;
    const LaneLoader<T, 8, kBanking.twist_a> a(team.a_of(entry), team.warp_row(),
                                               Engine::row_lane(), team.rows_left(entry.m), lane_k);
    const LaneLoader<T, Engine::kColStep, kBanking.twist_b> b(
        team.b_of(entry), team.warp_col(), Engine::col_lane(), team.cols_left(entry.n), lane_k);
    SMMFORGE_UNROLL
    for (int step = 0; step < end - first; ++step) {
      const int more_k = step / spread * spread * TeamType::kLayout.k_lanes + step % spread;
      const bool exists =
          (!TeamType::kGeneric && entry.k % TeamType::kChunk == 0) || lane_k + more_k < entry.k;
      a.load(fragments[first + step].a, more_k, exists);
      b.load(fragments[first + step].b, more_k, exists);
    }
  }
}

template <class TeamType>
SMMFORGE_INLINE void walk_direct(const TeamType& team, Range range, Accumulator<TeamType>& sums) {
  constexpr Specialisation kSpec = TeamType::kSpec;
  const int count = range.end - range.begin;
  Window<TeamType> window(team, range);
  for (int position = 0; position < count; position += kSpec.batch) {
    window.move_to(position);
    Entry entries[kSpec.batch];
    SMMFORGE_UNROLL
    for (int e = 0; e < kSpec.batch; ++e) entries[e] = window.at(position + e);
    if (TeamType::kGeneric && team.may_skip(entries[0])) continue;
    // A batch of several entries has all of k in one chunk.
    SMMFORGE_UNROLL_BY(TeamType::kUnrolledChunks)
    for (int first_k = 0; first_k < entries[0].k; first_k += TeamType::kChunk) {
      typename Accumulator<TeamType>::Fragments fragments[kSpec.batch][kSpec.depth];
      SMMFORGE_UNROLL
      for (int e = 0; e < kSpec.batch; ++e) load_chunk(team, entries[e], first_k, fragments[e]);
      SMMFORGE_UNROLL
      for (int e = 0; e < kSpec.batch; ++e) {
        if (e > 0 && position + e >= count) continue;
        if (first_k == 0) sums.aim_at(entries[e]);
        SMMFORGE_UNROLL
        for (int step = 0; step < kSpec.depth; ++step) {
          if (TeamType::kGeneric && first_k + step * TeamType::kLayout.k_lanes >= entries[e].k)
            continue;
          untwist<TeamType::kLayout.banking.twist_a>(fragments[e][step].a);
          untwist<TeamType::kLayout.banking.twist_b>(fragments[e][step].b);
          sums.step(fragments[e][step], entries[e]);
        }
      }
    }
  }
}

}  // namespace smmforge::kernel::smm
