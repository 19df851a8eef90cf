// A team copies one chunk of an operand into a slot of its ring. Consecutive threads follow
// whichever direction is contiguous in global memory.
//
// The threads form a box, which moves over the chunk in steps that are known at compile time. All
// the copies of a thread then have constant offsets from one pair of addresses. If the elements
// were dealt out in turn, an odd count of rows would give each copy offsets of its own, and the
// compiler would keep all of them in registers.
#pragma once

#include "smm/team.cuh"

namespace smmforge::kernel::smm {

// A strand is contiguous both in global memory and in the slot.
struct Box {
  int along;    // This many elements of a strand,
  int strands;  // of this many strands of a piece,
  int pieces;   // of this many pieces.
};

// Returns the box of at most so many threads that covers the whole in the fewest moves.
SMMFORGE_INLINE constexpr Box box_over(Box whole, int threads) {
  constexpr int kLeastAlong = 16;  // Narrower boxes would touch more lines of the cache.
  Box best{};
  int fewest = 0;
  for (int pieces = 1; pieces <= whole.pieces; pieces *= 2) {
    for (int strands = 1; strands <= whole.strands; ++strands) {
      const int along = smaller(whole.along, threads / (pieces * strands));
      if (along < smaller(whole.along, kLeastAlong)) break;
      const int moves =
          ceil_div(whole.along, along) * ceil_div(whole.strands, strands) * (whole.pieces / pieces);
      if (fewest != 0 && moves >= fewest) continue;
      fewest = moves;
      best = {along, strands, pieces};
    }
  }
  return best;
}

// The remainder changes nothing, but tells the compiler which tests can never fail.
template <class TeamType>
SMMFORGE_INLINE unsigned thread_of(const TeamType& team) {
  return static_cast<unsigned>(team.thread()) % TeamType::kLayout.team_threads;
}

// Copies `rows` by `columns` elements of an operand whose columns are contiguous, and `Side` long.
template <OperandLayout L, int Side, class TeamType, class T>
SMMFORGE_INLINE void fill_down(const TeamType& team, T* slot, Operand<T> source, int rows,
                               int columns) {
  constexpr int kDepth = TeamType::kSpec.depth;
  // If the team has all the rows, a whole piece is one strand. Otherwise each column is one.
  constexpr bool kHasAllRows = L.rows == Side;
  constexpr Box kWhole{L.rows * (kHasAllRows ? kDepth : 1), kHasAllRows ? 1 : kDepth,
                       TeamType::kLayout.k_lanes};
  constexpr Box kBox = box_over(kWhole, TeamType::kLayout.team_threads);
  const unsigned thread = thread_of(team);
  const auto at = static_cast<int>(thread % kBox.along);
  const auto strand = static_cast<int>(thread / kBox.along % kBox.strands);
  const auto piece = static_cast<int>(thread / (kBox.along * kBox.strands));
  const int column = piece * kDepth + strand;
  const T* from = settled(source.at(at, column));
  T* to = slot + (piece * L.pitch + strand * L.rows + at);
  // This many elements lie between the thread's first one and the end of the last column.
  const int left = piece < kBox.pieces ? (columns - column) * Side - at : 0;
  const int length = kHasAllRows ? kWhole.along : smaller(rows, L.rows);
  SMMFORGE_UNROLL
  for (int p = 0; p < kWhole.pieces; p += kBox.pieces) {
    SMMFORGE_UNROLL
    for (int s = 0; s < kWhole.strands; s += kBox.strands) {
      SMMFORGE_UNROLL
      for (int e = 0; e < kWhole.along; e += kBox.along) {
        const int further = (p * kDepth + s) * Side + e;
        if (at + e < length && strand + s < kWhole.strands && further < left)
          copy_async(to + (p * L.pitch + s * L.rows + e), from + further);
      }
    }
  }
}

// Does the same for an operand whose rows are contiguous. Each thread keeps to one column.
template <OperandLayout L, class TeamType, class T>
SMMFORGE_INLINE void fill_across(const TeamType& team, T* slot, Operand<T> source, int rows,
                                 int columns) {
  constexpr int kDepth = TeamType::kSpec.depth;
  constexpr int kRowsAtOnce = TeamType::kLayout.team_threads / TeamType::kChunk;
  const unsigned thread = thread_of(team);
  const auto row = static_cast<int>(thread / TeamType::kChunk);
  const auto column = static_cast<int>(thread % TeamType::kChunk);
  const int left = row < kRowsAtOnce && column < columns ? smaller(rows, L.rows) - row : 0;
  const T* from = settled(source.at(row, column));
  T* to = slot + (column / kDepth * L.pitch + column % kDepth * L.rows + row);
  SMMFORGE_UNROLL
  for (int r = 0; r < L.rows; r += kRowsAtOnce) {
    if (r < left) copy_async(to + r, from + r * TeamType::kSpec.k);
  }
}

}  // namespace smmforge::kernel::smm
