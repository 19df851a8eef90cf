// Walks a range of the stack through a ring of slots in shared memory, each holding one chunk of k
// of one entry. The team fills the slot it has just emptied, so it runs stages - 1 chunks ahead.
//
// k-lane t reads the t-th piece of a slot: columns t * depth to (t + 1) * depth of the chunk.
#pragma once

#include "smm/accumulator.cuh"
#include "smm/fill.cuh"

namespace smmforge::kernel::smm {

// Fills one step's fragments from a column of a slot, which has `Rows` rows. The lane's first row
// is below `Firsts`. What it reads for rows that the block lacks reaches only sums that are never
// stored, so it need only stay within the column.
template <int Step, int Rows, int Firsts, class T, int Count>
SMMFORGE_INLINE void gather(T (&fragments)[Count], const T* column, int first, bool k_exists) {
  SMMFORGE_UNROLL
  for (int i = 0; i < Count; ++i) {
    const int row =
        Firsts + Step * i <= Rows ? first + Step * i : smaller(first + Step * i, Rows - 1);
    fragments[i] = k_exists ? column[row] : T{};
  }
}

template <class TeamType>
class Ring {
  using T = typename TeamType::Value;
  using Engine = typename TeamType::Engine;
  static constexpr Specialisation kSpec = TeamType::kSpec;
  static constexpr Layout kLayout = TeamType::kLayout;

  // The compiler loads the fragments of all unrolled steps at once, even if it must spill for it.
  // It has the fewest registers to spare where a warp has part of a block, and must test where k
  // ends.
  static SMMFORGE_INLINE constexpr int unrolled_steps() {
    constexpr int kRegistersForAddresses = 56;
    const bool has_whole_block = kSpec.m <= TeamType::kWarpRows && kSpec.n <= TeamType::kWarpCols;
    if (has_whole_block || kSpec.k % TeamType::kChunk == 0) return kSpec.depth;
    const int registers = registers_with(kSpec.warps() * kSpec.occupancy) - kRegistersForAddresses;
    const int spare = registers * 4 / kSpec.element_bytes - Engine::kSums;
    return larger(1, smaller(spare / (Engine::kFragmentsA + Engine::kFragmentsB), kSpec.depth));
  }

 public:
  explicit SMMFORGE_INLINE Ring(const TeamType& team) : team_(team) {
    if (team.thread() < kSpec.stages) {
      barrier_init(barrier(team.thread()), kLayout.team_threads);
    }

    team.sync();
  }

  SMMFORGE_INLINE void fill(int slot, const Entry& entry, int first_k) const {
    const int columns = smaller(TeamType::kChunk, kSpec.k - first_k);
    const Operand<T> a = from(team_.a_of(entry), first_k);
    const Operand<T> b = from(team_.b_of(entry), first_k);
    fill_down<kLayout.a, kSpec.m>(team_, a_of(slot), a, kSpec.m - team_.row, columns);
    if constexpr (kSpec.b_transposed) {
      fill_down<kLayout.b, kSpec.n>(team_, b_of(slot), b, kSpec.n - team_.col, columns);
    } else {
      fill_across<kLayout.b>(team_, b_of(slot), b, kSpec.n - team_.col, columns);
    }
    barrier_arrive_after_copies(barrier(slot));
  }

  SMMFORGE_INLINE void multiply(int slot, int parity, const Entry& entry, int first_k,
                                Accumulator<TeamType>& sums) const {
    constexpr int kFirstRows = (kSpec.warps_m - 1) * TeamType::kWarpRows + 8;
    constexpr int kFirstCols = (kSpec.warps_n - 1) * TeamType::kWarpCols + Engine::kColStep;
    const T* a = a_of(slot) + Engine::k_lane() * kLayout.a.pitch;
    const T* b = b_of(slot) + Engine::k_lane() * kLayout.b.pitch;
    barrier_wait(barrier(slot), parity);
    [[maybe_unused]] constexpr int kUnrolledSteps = unrolled_steps();
    SMMFORGE_UNROLL_BY(kUnrolledSteps)
    for (int step = 0; step < kSpec.depth; ++step) {
      const bool exists = kSpec.k % TeamType::kChunk == 0 ||
                          first_k + Engine::k_lane() * kSpec.depth + step < kSpec.k;
      typename Accumulator<TeamType>::Fragments fragments;
      gather<8, kLayout.a.rows, kFirstRows>(fragments.a, a + step * kLayout.a.rows,
                                            team_.warp_row() + Engine::row_lane(), exists);
      gather<Engine::kColStep, kLayout.b.rows, kFirstCols>(
          fragments.b, b + step * kLayout.b.rows, team_.warp_col() + Engine::col_lane(), exists);
      sums.step(fragments, entry);
    }
  }

 private:
  static SMMFORGE_INLINE Operand<T> from(Operand<T> operand, int first_k) {
    operand.start += first_k * operand.across;
    return operand;
  }

  SMMFORGE_INLINE CopyBarrier* barrier(int slot) const {
    return reinterpret_cast<CopyBarrier*>(shared_memory()) + (team_.index * kSpec.stages + slot);
  }
  SMMFORGE_INLINE T* a_of(int slot) const {
    return reinterpret_cast<T*>(shared_memory() + kLayout.rings_offset) +
           (team_.index * kSpec.stages + slot) * (kLayout.a.elements + kLayout.b.elements);
  }
  SMMFORGE_INLINE T* b_of(int slot) const { return a_of(slot) + kLayout.a.elements; }

  const TeamType& team_;
};

// Steps through the chunks of a range, and through the ring's slots along with them.
template <class TeamType>
struct ChunkCursor {
  SMMFORGE_INLINE ChunkCursor(const TeamType& team, Range range)
      : window(team, range), count(range.end - range.begin) {
    if (count > 0) read();
  }

  SMMFORGE_INLINE void read() {
    window.move_to(position);
    entry = window.at(position);
  }

  SMMFORGE_INLINE bool done() const { return position >= count; }

  SMMFORGE_INLINE void advance() {
    if (++slot == TeamType::kSpec.stages) {
      slot = 0;
      parity ^= 1;
    }
    first_k += TeamType::kChunk;
    if (TeamType::kChunk >= TeamType::kSpec.k || first_k >= TeamType::kSpec.k) {
      first_k = 0;
      ++position;
      read();
    }
  }

  Window<TeamType> window;
  int count;
  Entry entry{};
  int position = 0;
  int first_k = 0;
  int slot = 0;
  int parity = 0;
};

template <class TeamType>
SMMFORGE_INLINE void walk_staged(const TeamType& team, Range range, Accumulator<TeamType>& sums) {
  constexpr Specialisation kSpec = TeamType::kSpec;
  const Ring<TeamType> ring(team);
  ChunkCursor<TeamType> ahead(team, range);
  ChunkCursor<TeamType> now(team, range);
  const auto fill_next = [&] {
    if (ahead.done()) return;
    ring.fill(ahead.slot, {kSpec.m, kSpec.n, kSpec.k, ahead.entry.a, ahead.entry.b, 0},
              ahead.first_k);
    ahead.advance();
  };
  for (int stage = 0; stage < kSpec.stages; ++stage) fill_next();
  for (; !now.done(); now.advance()) {
    const Entry entry{kSpec.m, kSpec.n, kSpec.k, now.entry.a, now.entry.b, now.entry.c};
    if (now.first_k == 0) sums.aim_at(entry);
    ring.multiply(now.slot, now.parity, entry, now.first_k, sums);
    team.sync();  // nobody still reads the slot that is filled next
    fill_next();
  }
}

}  // namespace smmforge::kernel::smm
