// Walks a range of the stack through a ring of slots in shared memory, each holding one chunk of k
// of one entry. The team fills the slot it has just emptied, so it runs stages - 1 chunks ahead.
//
// k-lane t reads the t-th piece of a slot: columns t * depth to (t + 1) * depth of the chunk.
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

template <class TeamType>
class Ring {
  using T = typename TeamType::Value;
  using Engine = typename TeamType::Engine;
  static constexpr Specialisation kSpec = TeamType::kSpec;
  static constexpr Layout kLayout = TeamType::kLayout;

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
    fill_by_element<kLayout.a, true>(a_of(slot), a, kSpec.m - team_.row, columns);
    fill_by_element<kLayout.b, kSpec.b_transposed>(b_of(slot), b, kSpec.n - team_.col, columns);
    barrier_arrive_after_copies(barrier(slot));
  }

  SMMFORGE_INLINE void multiply(int slot, int parity, const Entry& entry, int first_k,
                                Accumulator<TeamType>& sums) const {
    const T* a =
        a_of(slot) + Engine::k_lane() * kLayout.a.pitch + (team_.warp_row() + Engine::row_lane());
    const T* b =
        b_of(slot) + Engine::k_lane() * kLayout.b.pitch + (team_.warp_col() + Engine::col_lane());
    barrier_wait(barrier(slot), parity);
    SMMFORGE_UNROLL
    for (int step = 0; step < kSpec.depth; ++step) {
      const bool exists = kSpec.k % TeamType::kChunk == 0 ||
                          first_k + Engine::k_lane() * kSpec.depth + step < kSpec.k;
      typename Accumulator<TeamType>::Fragments fragments;
      gather<8>(fragments.a, Engine::row_lane(), team_.rows_left(kSpec.m), exists,
                [&](int i) { return a[step * kLayout.a.rows + i]; });
      gather<Engine::kColStep>(fragments.b, Engine::col_lane(), team_.cols_left(kSpec.n), exists,
                               [&](int j) { return b[step * kLayout.b.rows + j]; });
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

  // Consecutive threads follow whichever direction is contiguous in global memory.
  template <OperandLayout L, bool RowsFirst>
  SMMFORGE_INLINE void fill_by_element(T* staged, Operand<T> source, int rows, int columns) const {
    const T* corner = settled(source.at(0, 0));
    SMMFORGE_UNROLL
    for (int first = 0; first < L.rows * TeamType::kChunk; first += kLayout.team_threads) {
      const int e = first + team_.thread();
      const int row = RowsFirst ? e % L.rows : e / TeamType::kChunk;
      const int column = RowsFirst ? e / L.rows : e % TeamType::kChunk;
      if (row >= smaller(rows, L.rows) || column >= columns) continue;
      copy_async(staged + (column / kSpec.depth * L.pitch + column % kSpec.depth * L.rows + row),
                 corner + (row * source.down + column * source.across));
    }
  }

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
