// Walks a range of the stack, loading fragments straight from global memory. Teams share blocks
// through L1.
#pragma once

#include "smm/tails.cuh"

namespace smmforge::kernel::smm {

template <class TeamType>
SMMFORGE_INLINE void load_chunk(
    const TeamType& team, const Entry& entry, int first_k,
    typename Accumulator<TeamType>::Fragments (&fragments)[TeamType::kSpec.depth]) {
  using Engine = typename TeamType::Engine;
  constexpr Banking kBanking = TeamType::kLayout.banking;
  const int k = entry.k - TeamType::kTail;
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
    const auto a = a_loader(team, entry, lane_k);
    const auto b = b_loader(team, entry, lane_k);
    SMMFORGE_UNROLL
    for (int step = 0; step < end - first; ++step) {
      const int more_k = step / spread * spread * TeamType::kLayout.k_lanes + step % spread;
      const bool exists = (!TeamType::kGeneric && k % TeamType::kChunk == 0) || lane_k + more_k < k;
      a.load(fragments[first + step].a, more_k, exists);
      b.load(fragments[first + step].b, more_k, exists);
    }
  }
}

template <class TeamType>
SMMFORGE_INLINE void walk_direct(const TeamType& team, Range range, Accumulator<TeamType>& sums) {
  constexpr Specialisation kSpec = TeamType::kSpec;
  const int count = range.end - range.begin;
  constexpr int kPacked = Tails<TeamType>::kEntries;
  Window<TeamType> window(team, range);
  Tails<TeamType> tails[ceil_div(kSpec.batch, kPacked)];
  unsigned prefetched = 0;
  for (int position = 0; position < count; position += kSpec.batch) {
    window.move_to(position);
    Entry entries[kSpec.batch];
    SMMFORGE_UNROLL
    for (int e = 0; e < kSpec.batch; ++e) entries[e] = window.at(position + e);
    if (TeamType::kGeneric && team.may_skip(entries[0])) continue;
    if constexpr (Accumulator<TeamType>::kPrefetches) {
      if (position % kWarpSize == 0) prefetched = window.short_runs(position);
      if ((prefetched >> position % kWarpSize & 1) != 0) sums.prefetch(entries[0]);
    }
    if constexpr (TeamType::kTail > 0) {
      SMMFORGE_UNROLL
      for (int e = 0; e < kSpec.batch; e += kPacked) {
        if (kSpec.batch >= kPacked || position % kPacked == 0)
          tails[e / kPacked].load(team, window, position + e, count);
      }
    }
    // A batch of several entries has all of k in one chunk.
    SMMFORGE_UNROLL_BY(TeamType::kUnrolledChunks)
    for (int first_k = 0; first_k < entries[0].k - TeamType::kTail; first_k += TeamType::kChunk) {
      typename Accumulator<TeamType>::Fragments fragments[kSpec.batch][kSpec.depth];
      SMMFORGE_UNROLL
      for (int e = 0; e < kSpec.batch; ++e) load_chunk(team, entries[e], first_k, fragments[e]);
      SMMFORGE_UNROLL
      for (int e = 0; e < kSpec.batch; ++e) {
        if (e > 0 && position + e >= count) continue;
        if (first_k == 0) sums.aim_at(entries[e]);
        if constexpr (TeamType::kTail > 0) {
          if (first_k == 0) tails[e / kPacked].add_to(sums, entries[e]);
        }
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
