// C += alpha * A * B for each entry of a stack.
//
// Data: blocks are packed, column-major and aligned to their element only. B is k x n, or stored
// transposed. Offsets are 32-bit and count elements.
//
// Threads: grid x splits the stack evenly over thread blocks, and each splits its part over its
// teams. Grid y and z pick a tile of the C blocks, where those are larger than a team's tile. A
// team keeps its tile in registers for as long as consecutive entries name the same C block.
#pragma once

#include "smm/direct.cuh"
#include "smm/staged.cuh"

namespace smmforge::kernel::smm {

// The first position from `position` on at which a new C block starts.
template <class TeamType>
SMMFORGE_INLINE int next_run(const TeamType& team, int position) {
  if (position == 0) return 0;
  const int c = team.read(position - 1).c;
  for (;; position += kWarpSize) {
    const int mine = position + lane_index();
    const unsigned others = ballot(mine >= team.args.count || team.read(mine).c != c);
    if (others != 0) return position + lowest_bit(others);
  }
}

template <class T, Specialisation P>
SMMFORGE_INLINE void multiply_stack(const Arguments& args) {
  const Team<T, P> team(args);
  Range mine = share_of({0, args.count}, block_x() * P.teams + team.index, grid_x() * P.teams);
  if constexpr (P.sum != Sum::kAtomic) await_earlier_kernels();  // Otherwise a Window does.
  // In an ordered sum a C block gets one add from the team in which its run ends, and the others
  // from one thread of the final merge. A barrier lies between, so the bits are the same every
  // time.
  if constexpr (P.sum == Sum::kRuns) {
    mine = {next_run(team, mine.begin), next_run(team, mine.end)};
  } else if constexpr (P.sum == Sum::kOrdered) {
    const Range part = share_of({0, args.count}, block_x(), grid_x());
    mine = share_of({next_run(team, part.begin), next_run(team, part.end)}, team.index, P.teams);
  }

  Accumulator<Team<T, P>> sums(team);
  if constexpr (P.load == Load::kDirect) {
    walk_direct(team, mine, sums);
  } else {
    walk_staged(team, mine, sums);
  }
  sums.finish();
}

}  // namespace smmforge::kernel::smm
