// How collocation and integration spread a brick over a warp, and what they keep in shared memory.
//
// A lane holds `rows` rows of eight points in one plane of z. A brick so needs 64 / rows lanes, and
// a warp holds rows / 2 copies of it, each for another visit.
#pragma once

#include "gaussians/layout.cuh"
#include "gaussians/polynomial.cuh"

namespace smmforge::kernel::gaussians {

struct Specialisation {
  int degree;
  bool is_skewed;
  int rows;
  int staged;     // Whether coefficients pass through shared memory. Only collocation has them.
  int paired;     // Whether opposite points of a row share their work. A collocation's always do.
  int ahead;      // Whether the next visits' tasks are loaded while the present ones are done.
  int occupancy;  // The compiler leaves registers for this many warps on a multiprocessor.

  SMMFORGE_INLINE constexpr int lanes_each() const { return kSide * kSide / rows; }
  SMMFORGE_INLINE constexpr int together() const { return kWarpSize / lanes_each(); }

  // In doubles. An odd number of 16-byte units keeps the lanes' visits in different banks.
  SMMFORGE_INLINE constexpr int visit_stride() const;
  SMMFORGE_INLINE constexpr int shared_bytes(bool integrates) const;
};

// What one lane works out for all that will share its visit. The coefficients may follow it.
struct alignas(16) StagedVisit {
  Touched touched;
  double factors[3][kSide];  // Their product is the Gaussian, apart from any cross terms.
  double apart[3];           // from the Gaussian's centre to the brick's middle, in steps
  Index first;               // of the task's polynomial
};

inline constexpr int kExchangeStride = kWarpSize + 2;

SMMFORGE_INLINE constexpr int Specialisation::visit_stride() const {
  const int doubles =
      sizeof(StagedVisit) / sizeof(double) + (staged != 0 ? stored_terms(degree) : 0);
  return 2 * (doubles / 2 | 1);
}

SMMFORGE_INLINE constexpr int Specialisation::shared_bytes(bool integrates) const {
  const int exchanged = integrates ? plane_monomials(degree) * kExchangeStride : 0;
  return (kWarpSize * visit_stride() + exchanged) * static_cast<int>(sizeof(double));
}

}  // namespace smmforge::kernel::gaussians
