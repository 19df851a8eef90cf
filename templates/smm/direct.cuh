// Walks a range of the stack, loading fragments straight from global memory. L1 joins the loads
// that share a sector, and lets teams share blocks. It has banks, as shared memory does, and
// smm/banks.cuh says how the loads avoid conflicts there.
#pragma once

#include "smm/accumulator.cuh"

namespace smmforge::kernel::smm {

// Fills one step's fragments of an operand: get(offset) for the rows that exist, else zero.
template <int Step, class T, int Count, class Get>
SMMFORGE_INLINE void gather(T (&fragments)[Count], int lane_row, int rows, bool k_exists, Get get) {
  SMMFORGE_UNROLL
  for (int i = 0; i < Count; ++i) {
    fragments[i] = k_exists && Step * i + lane_row < rows ? get(Step * i) : T{};
  }
}

// This lane's view of one operand. `first` is the first row of the warp's tile, of which `rows`
// exist, and `Step` is how many rows a fragment has.
template <class T, int Step, int Twist>
struct LaneOperand {
  Operand<T> operand;
  int first;
  int lane_row;
  int rows;

  // A twisted lane loads the fragments of each group in its own order. All their rows exist.
  template <int Count>
  SMMFORGE_INLINE void load(T (&fragments)[Count], int lane_k, int more_k, bool exists) const {
    const int ahead = more_k * operand.across;
    if constexpr (Twist == 1) {
      const T* mine = operand.at(first + lane_row, lane_k) + ahead;
      gather<Step>(fragments, lane_row, rows, exists,
                   [&](int i) { return load_constant(mine + i * operand.down); });
    } else {
      SMMFORGE_UNROLL
      for (int i = 0; i < Count; ++i) {
        const int row = fragment_row<Twist>(i % Twist ^ lane_twist<Twist>(lane_index()), lane_row);
        const T* mine = operand.at(first + row, lane_k) + ahead;
        fragments[i] = exists ? load_constant(mine + i / Twist * 8 * Twist) : T{};
      }
    }
  }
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

template <class Crew>
SMMFORGE_INLINE void load_chunk(
    const Crew& team, const Entry& entry, int first_k,
    typename Accumulator<Crew>::Fragments (&fragments)[Crew::kPlan.depth]) {
  using T = typename Crew::Value;
  using Engine = typename Crew::Engine;
  constexpr Banking kBanking = Crew::kLayout.banking;
  const LaneOperand<T, 8, kBanking.twist_a> a{team.a_of(entry), team.warp_row(), Engine::row_lane(),
                                              team.rows_left(entry.m)};
  const LaneOperand<T, Engine::kColStep, kBanking.twist_b> b{
      team.b_of(entry), team.warp_col(), Engine::col_lane(), team.cols_left(entry.n)};
  SMMFORGE_UNROLL
  for (int step = 0; step < Crew::kPlan.depth; ++step) {
    const int group = step / kBanking.spread * kBanking.spread;
    const int spread = smaller(kBanking.spread, Crew::kPlan.depth - group);
    const int lane_k = first_k + Engine::k_lane() * spread;
    const int more_k = group * Crew::kLayout.k_lanes + step - group;
    const bool exists = entry.k % Crew::kChunk == 0 || lane_k + more_k < entry.k;
    a.load(fragments[step].a, lane_k, more_k, exists);
    b.load(fragments[step].b, lane_k, more_k, exists);
  }
}

template <class Crew>
SMMFORGE_INLINE void walk_direct(const Crew& team, Range range, Accumulator<Crew>& sums) {
  constexpr Plan kPlan = Crew::kPlan;
  const int count = range.end - range.begin;
  Window<Crew> window(team, range);
  for (int position = 0; position < count; position += kPlan.batch) {
    window.move_to(position);
    Entry entries[kPlan.batch];
    SMMFORGE_UNROLL
    for (int e = 0; e < kPlan.batch; ++e) entries[e] = window.at(position + e);
    if (Crew::kGeneric &&
        (team.rows_left(entries[0].m) <= 0 || team.cols_left(entries[0].n) <= 0)) {
      continue;
    }
    // A batch of several entries has all of k in one chunk.
    for (int first_k = 0; first_k < entries[0].k; first_k += Crew::kChunk) {
      typename Accumulator<Crew>::Fragments fragments[kPlan.batch][kPlan.depth];
      SMMFORGE_UNROLL
      for (int e = 0; e < kPlan.batch; ++e) load_chunk(team, entries[e], first_k, fragments[e]);
      SMMFORGE_UNROLL
      for (int e = 0; e < kPlan.batch; ++e) {
        if (e > 0 && position + e >= count) continue;
        if (first_k == 0) sums.aim_at(entries[e]);
        SMMFORGE_UNROLL
        for (int step = 0; step < kPlan.depth; ++step) {
          if (Crew::kGeneric && first_k + step * Crew::kLayout.k_lanes >= entries[e].k) continue;
          untwist<Crew::kLayout.banking.twist_a>(fragments[e][step].a);
          untwist<Crew::kLayout.banking.twist_b>(fragments[e][step].b);
          sums.step(fragments[e][step], entries[e]);
        }
      }
    }
  }
}

}  // namespace smmforge::kernel::smm
