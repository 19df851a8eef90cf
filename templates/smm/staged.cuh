// Walks a range of the stack through a ring of slots in shared memory, each holding one chunk of k
// of one entry. The team fills the slot it has just emptied, so it runs stages - 1 chunks ahead.
//
// k-lane t reads the t-th piece of a slot: columns t * depth to (t + 1) * depth of the chunk. Bulk
// copies keep their source's misalignment, so that the middle of each is aligned at both ends; the
// odd elements at its ends are copied singly, and nothing outside the block is read.
#pragma once

#include "smm/direct.cuh"

namespace smmforge::kernel::smm {

template <class T>
SMMFORGE_INLINE void copy_span(T* slot, const T* source, int length, CopyBarrier* barrier) {
  T* target = slot + misalignment(source);
  const Range middle = aligned_part(source, length);
  const int bytes = (middle.end - middle.begin) * static_cast<int>(sizeof(T));
  if (bytes > 0) copy_bulk(target + middle.begin, source + middle.begin, bytes, barrier);
  SMMFORGE_UNROLL
  for (int e = 0; e < static_cast<int>(16 / sizeof(T)) - 1; ++e) {
    if (e < middle.begin) copy_async(target + e, source + e);
    if (middle.end + e < length) copy_async(target + middle.end + e, source + middle.end + e);
  }
}

template <class Crew>
class Ring {
  using T = typename Crew::Value;
  using Engine = typename Crew::Engine;
  static constexpr Plan kPlan = Crew::kPlan;
  static constexpr Layout kLayout = Crew::kLayout;
  static constexpr bool kBulk = kPlan.load != Load::kAsync;

 public:
  explicit SMMFORGE_INLINE Ring(const Crew& team) : team_(team) {
    if (team.thread() < kPlan.stages) {
      barrier_init(barrier(team.thread()), kBulk ? kWarpSize : kLayout.team_threads);
    }
    release();
  }

  // Once this returns, no thread of the team still reads a slot.
  SMMFORGE_INLINE void release() const {
    if (kBulk) fence_before_bulk();
    team_.sync();
  }

  SMMFORGE_INLINE void fill(int slot, const Entry& entry, int first_k) const {
    const int columns = smaller(Crew::kChunk, kPlan.k - first_k);
    const Operand<T> a = from(team_.a_of(entry), first_k);
    const Operand<T> b = from(team_.b_of(entry), first_k);
    if constexpr (kBulk) {
      if (team_.warp != 0) return;
      fill_in_bulk(slot, a, b, columns);
    } else {
      fill_by_element<kLayout.a, true>(a_of(slot), a, kPlan.m - team_.row, columns);
      fill_by_element<kLayout.b, kPlan.b_transposed>(b_of(slot), b, kPlan.n - team_.col, columns);
    }
    barrier_arrive_after_copies(barrier(slot));
  }

  SMMFORGE_INLINE void multiply(int slot, int parity, const Entry& entry, int first_k,
                                Accumulator<Crew>& sums) const {
    const T* a = piece<kLayout.a>(a_of(slot), from(team_.a_of(entry), first_k)) +
                 (team_.warp_row() + Engine::row_lane());
    const T* b = piece<kLayout.b>(b_of(slot), from(team_.b_of(entry), first_k)) +
                 (team_.warp_col() + Engine::col_lane());
    barrier_wait(barrier(slot), parity);
    SMMFORGE_UNROLL
    for (int step = 0; step < kPlan.depth; ++step) {
      const bool exists =
          kPlan.k % Crew::kChunk == 0 || first_k + Engine::k_lane() * kPlan.depth + step < kPlan.k;
      typename Accumulator<Crew>::Fragments fragments;
      gather<8>(fragments.a, Engine::row_lane(), team_.rows_left(kPlan.m), exists,
                [&](int i) { return a[step * kLayout.a.rows + i]; });
      gather<Engine::kColStep>(fragments.b, Engine::col_lane(), team_.cols_left(kPlan.n), exists,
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
    return reinterpret_cast<CopyBarrier*>(shared_memory()) + (team_.index * kPlan.stages + slot);
  }
  SMMFORGE_INLINE T* a_of(int slot) const {
    return reinterpret_cast<T*>(shared_memory() + kLayout.rings_offset) +
           (team_.index * kPlan.stages + slot) * (kLayout.a.elements + kLayout.b.elements);
  }
  SMMFORGE_INLINE T* b_of(int slot) const { return a_of(slot) + kLayout.a.elements; }

  template <OperandLayout L>
  static SMMFORGE_INLINE const T* piece(const T* staged, Operand<T> source) {
    return staged + (Engine::k_lane() * L.pitch + (kBulk ? misalignment(source.at(0, 0)) : 0));
  }

  // One lane for each operand.
  SMMFORGE_INLINE void fill_in_bulk(int slot, Operand<T> a, Operand<T> b, int columns) const {
    if (lane_index() > 1) return;
    const bool is_b = lane_index() == 1;
    copy_span(is_b ? b_of(slot) : a_of(slot), is_b ? b.at(0, 0) : a.at(0, 0),
              columns * (is_b ? kPlan.n : kPlan.m), barrier(slot));
  }

  // Consecutive threads follow whichever direction is contiguous in global memory.
  template <OperandLayout L, bool RowsFirst>
  SMMFORGE_INLINE void fill_by_element(T* staged, Operand<T> source, int rows, int columns) const {
    SMMFORGE_UNROLL
    for (int first = 0; first < L.rows * Crew::kChunk; first += kLayout.team_threads) {
      const int e = first + team_.thread();
      const int row = RowsFirst ? e % L.rows : e / Crew::kChunk;
      const int column = RowsFirst ? e / L.rows : e % Crew::kChunk;
      if (row >= smaller(rows, L.rows) || column >= columns) continue;
      copy_async(staged + (column / kPlan.depth * L.pitch + column % kPlan.depth * L.rows + row),
                 source.at(0, 0) + (row * source.down + column * source.across));
    }
  }

  const Crew& team_;
};

// Steps through the chunks of a range, and through the ring's slots along with them.
template <class Crew>
struct ChunkCursor {
  SMMFORGE_INLINE ChunkCursor(const Crew& team, Range range)
      : window(team, range), count(range.end - range.begin) {
    if (count > 0) read();
  }

  SMMFORGE_INLINE void read() {
    window.move_to(position);
    entry = window.at(position);
  }

  SMMFORGE_INLINE bool done() const { return position >= count; }

  SMMFORGE_INLINE void advance() {
    if (++slot == Crew::kPlan.stages) {
      slot = 0;
      parity ^= 1;
    }
    first_k += Crew::kChunk;
    if (Crew::kChunk >= Crew::kPlan.k || first_k >= Crew::kPlan.k) {
      first_k = 0;
      ++position;
      read();
    }
  }

  Window<Crew> window;
  int count;
  Entry entry{};
  int position = 0;
  int first_k = 0;
  int slot = 0;
  int parity = 0;
};

template <class Crew>
SMMFORGE_INLINE void walk_staged(const Crew& team, Range range, Accumulator<Crew>& sums) {
  constexpr Plan kPlan = Crew::kPlan;
  const Ring<Crew> ring(team);
  ChunkCursor<Crew> ahead(team, range);
  ChunkCursor<Crew> now(team, range);
  const auto fill_next = [&] {
    if (ahead.done()) return;
    ring.fill(ahead.slot, {kPlan.m, kPlan.n, kPlan.k, ahead.entry.a, ahead.entry.b, 0},
              ahead.first_k);
    ahead.advance();
  };
  for (int stage = 0; stage < kPlan.stages; ++stage) fill_next();
  for (; !now.done(); now.advance()) {
    const Entry entry{kPlan.m, kPlan.n, kPlan.k, now.entry.a, now.entry.b, now.entry.c};
    if (now.first_k == 0) sums.aim_at(entry);
    ring.multiply(now.slot, now.parity, entry, now.first_k, sums);
    ring.release();
    fill_next();
  }
}

}  // namespace smmforge::kernel::smm
