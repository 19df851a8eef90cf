// How direct loads of tensor-core fragments avoid bank conflicts in L1.
//
// L1 serves 128 bytes a cycle: 32 bytes from each of the four k-lanes. These conflict unless they
// are in different quarters of a 128-byte line. Two freedoms can put them there.
//
// Spread: the order of k is free, so the k-lanes of a step may be 2 or 4 columns apart, not 1.
// Twist: where every column starts in the same quarter, two k-lanes load the two fragments of a
// pair in the other order, and swap them afterwards in registers. That halves the conflicts. To end
// them, the fragments would have to be a quarter wide, and L2 is slower with such narrow requests.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::smm {

struct Banking {
  int spread = 1;
  int twist_a = 1;  // A twist is 2, or 1 for none.
  int twist_b = 1;
};

// Returns 1 if the lane loads each pair of fragments in the other order, and else 0.
template <int Twist>
SMMFORGE_INLINE constexpr int lane_twist(int lane) {
  return Twist == 1 ? 0 : lane >> 1 & 1;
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
  return rows % 16 == 0 && rows % team_rows == 0 && tile % 2 == 0 ? 2 : 1;
}

}  // namespace smmforge::kernel::smm
