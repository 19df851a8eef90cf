// Walks a range of the stack, loading fragments straight from global memory. L1 joins the loads
// that share a sector, and lets teams share blocks.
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

template <class Crew>
SMMFORGE_INLINE void load_chunk(
    const Crew& team, const Entry& entry, int first_k,
    typename Accumulator<Crew>::Fragments (&fragments)[Crew::kPlan.depth]) {
  using Engine = typename Crew::Engine;
  constexpr Keep kKeep = Crew::kPlan.keep;
  constexpr Retain kRetainA = kKeep == Keep::kB ? Retain::kShort : Retain::kNormal;
  constexpr Retain kRetainB = kKeep == Keep::kA ? Retain::kShort : Retain::kNormal;
  const auto a = team.a_of(entry);
  const auto b = team.b_of(entry);
  const int lane_k = first_k + Engine::k_lane();
  const auto* lane_a = a.data + (team.warp_row() + Engine::row_lane() + lane_k * a.across);
  const auto* lane_b =
      b.data + ((team.warp_col() + Engine::col_lane()) * b.down + lane_k * b.across);
  SMMFORGE_UNROLL
  for (int step = 0; step < Crew::kPlan.depth; ++step) {
    const int k = step * Crew::kLayout.k_lanes;
    const bool exists = lane_k + k < entry.k;
    gather<8>(fragments[step].a, Engine::row_lane(), team.rows_left(entry.m), exists,
              [&](int i) { return load_constant<kRetainA>(lane_a + k * a.across + i); });
    gather<Engine::kColStep>(
        fragments[step].b, Engine::col_lane(), team.cols_left(entry.n), exists,
        [&](int j) { return load_constant<kRetainB>(lane_b + k * b.across + j * b.down); });
  }
}

template <class Crew>
SMMFORGE_INLINE void prefetch_entry(const Crew& team, const Entry& entry) {
  constexpr int kLine = 128 / Crew::kPlan.element_bytes;
  using T = typename Crew::Value;
  for (int e = team.thread() * kLine; e < entry.m * entry.k;
       e += Crew::kLayout.team_threads * kLine) {
    prefetch_to_l2(static_cast<const T*>(team.args.a) + entry.a + e);
  }
  for (int e = team.thread() * kLine; e < entry.n * entry.k;
       e += Crew::kLayout.team_threads * kLine) {
    prefetch_to_l2(static_cast<const T*>(team.args.b) + entry.b + e);
  }
}

template <class Crew>
SMMFORGE_INLINE void walk_direct(const Crew& team, Range range, Accumulator<Crew>& sums) {
  constexpr Plan kPlan = Crew::kPlan;
  const int count = range.end - range.begin;
  Window<Crew> window(team, range);
  Window<Crew> ahead(team, range);
  if (kPlan.prefetch && count > 0) ahead.at(0);
  for (int position = 0; position < count; position += kPlan.batch) {
    Entry entries[kPlan.batch];
    SMMFORGE_UNROLL
    for (int e = 0; e < kPlan.batch; ++e) entries[e] = window.at(position + e);
    if (Crew::kGeneric &&
        (team.rows_left(entries[0].m) <= 0 || team.cols_left(entries[0].n) <= 0)) {
      continue;
    }
    if (kPlan.prefetch && position + 1 < count) prefetch_entry(team, ahead.at(position + 1));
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
          sums.step(fragments[e][step], entries[e]);
        }
      }
    }
  }
}

}  // namespace smmforge::kernel::smm
