// How direct loads of tensor-core fragments avoid bank conflicts in L1.
//
// L1 serves 128 bytes a cycle: 32 bytes from each of the four k-lanes. These conflict unless they
// are in different quarters of a 128-byte line. Two freedoms can put them there.
//
// Spread: the order of k is free, so the k-lanes of a step may be 2 or 4 columns apart, not 1.
// Twist: where every column starts in the same quarter, the k-lanes load different fragments of a
// group of 2 or 4, each a quarter wide, and sort them afterwards in registers.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::smm {

struct Banking {
  int spread = 1;
  int twist_a = 1;
  int twist_b = 1;
};

// The row of its tile that fragment i has in lane row g.
template <int Twist>
SMMFORGE_INLINE constexpr int fragment_row(int i, int g) {
  if (Twist == 1) return 8 * i + g;
  return i / Twist * 8 * Twist + 4 * (i % Twist) + (g & 3) + (g >> 2) * 4 * Twist;
}

template <int Twist>
SMMFORGE_INLINE constexpr int lane_twist(int lane) {
  return (lane & 3) * Twist / 4;
}

// The cycles that L1 takes over 128 bytes whose rows and k-lanes are this many elements apart.
SMMFORGE_INLINE constexpr int bank_cycles(int element_bytes, int rows, int down, int across) {
  const int banks = 128 / element_bytes;
  int uses[32] = {};
  int most = 0;
  for (int lane = 0; lane < banks && lane / 4 < rows; ++lane) {
    most = larger(most, ++uses[(lane / 4 * down + lane % 4 * across) % banks]);
  }
  return most;
}

// For an operand of doubles with packed columns, of which a warp has `tile` fragments and a team
// `team_rows` rows.
SMMFORGE_INLINE constexpr int twist_for(int rows, int tile, int team_rows) {
  if (rows % 16 != 0 || rows % team_rows != 0 || tile % 2 != 0) return 1;
  return tile % 4 == 0 ? 4 : 2;
}

}  // namespace smmforge::kernel::smm
