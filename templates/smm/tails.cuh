// A k of 5, 9, 13 or 22 leaves one or two columns beyond the last whole step of four. With `pack`,
// those of four or two consecutive entries share a step: each k-lane loads from its own entry.
#pragma once

#include "smm/accumulator.cuh"
#include "smm/loader.cuh"

namespace smmforge::kernel::smm {

template <class TeamType>
class Tails {
  using T = typename TeamType::Value;
  using Engine = typename TeamType::Engine;
  using Fragments = typename Accumulator<TeamType>::Fragments;
  static constexpr Banking kBanking = TeamType::kLayout.banking;
  static constexpr int kColumns = larger(TeamType::kTail, 1);

 public:
  static constexpr int kEntries = 4 / kColumns;

  // For the entries from `position` on, which is a multiple of kEntries.
  SMMFORGE_INLINE void load(const TeamType& team, const Window<TeamType>& window, int position,
                            int count) {
    const int mine = position + Engine::k_lane() / kColumns;
    const Entry entry = window.at(mine);
    const int column = entry.k - kColumns + Engine::k_lane() % kColumns;
    c_ = entry.c;
    waits_ = mine < count;
    a_loader(team, entry, column).load(loaded_.a, 0, true);
    b_loader(team, entry, column).load(loaded_.b, 0, true);
  }

  // Adds all that are still to go to the entry's C block, at which `sums` must be aimed.
  SMMFORGE_INLINE void add_to(Accumulator<TeamType>& sums, const Entry& entry) {
    const bool goes = waits_ && c_ == entry.c;
    if (ballot(goes) == 0) return;
    waits_ = waits_ && !goes;
    // Both become zero, since either may be a NaN.
    Fragments some;
    SMMFORGE_UNROLL
    for (int i = 0; i < Engine::kFragmentsA; ++i) some.a[i] = goes ? loaded_.a[i] : T{};
    SMMFORGE_UNROLL
    for (int j = 0; j < Engine::kFragmentsB; ++j) some.b[j] = goes ? loaded_.b[j] : T{};
    untwist<kBanking.twist_a>(some.a);
    untwist<kBanking.twist_b>(some.b);
    sums.step(some, entry);
  }

 private:
  Fragments loaded_;
  int c_ = 0;
  bool waits_ = false;
};

}  // namespace smmforge::kernel::smm
