// Polynomials in three variables, and the two orders in which their terms are stored.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::gaussians {

// These count the monomials of up to that degree, in three variables and in two.
SMMFORGE_INLINE constexpr int monomials(int degree) {
  return (degree + 1) * (degree + 2) * (degree + 3) / 6;
}

SMMFORGE_INLINE constexpr int plane_monomials(int degree) {
  return (degree + 1) * (degree + 2) / 2;
}

// The order of a basis: 1, x, y, z, xx, xy, xz, yy, yz, zz and so on.
SMMFORGE_INLINE constexpr int basis_index(int x, int y, int z) {
  return monomials(x + y + z - 1) + plane_monomials(y + z - 1) + z;
}

SMMFORGE_INLINE constexpr int plane_index(int x, int y) { return plane_monomials(x + y - 1) + y; }

// The order of a task's polynomial, which has all terms with one power of z together.
SMMFORGE_INLINE constexpr int sweep_index(int degree, int x, int y, int z) {
  return monomials(degree) - monomials(degree - z) + plane_index(x, y);
}

// Each task's polynomial starts at a multiple of 16 bytes.
SMMFORGE_INLINE constexpr int stored_terms(int degree) { return round_up(monomials(degree), 2); }

// Turns the coefficients of p(t) into those of p(t + by). `at(k)` is the coefficient of t^k.
SMMFORGE_INLINE void shift_coefficients(int degree, double by, auto at) {
  SMMFORGE_UNROLL
  for (int pass = 0; pass < degree; ++pass) {
    SMMFORGE_UNROLL
    for (int k = degree - 1; k >= pass; --k) at(k) += by * at(k + 1);
  }
}

// This is the transpose. It turns moments of t into moments of t + by.
SMMFORGE_INLINE void shift_moments(int degree, double by, auto at) {
  SMMFORGE_UNROLL
  for (int pass = degree - 1; pass >= 0; --pass) {
    SMMFORGE_UNROLL
    for (int k = pass; k < degree; ++k) at(k + 1) += by * at(k);
  }
}

// Calls body(i) for each i from 0 to Count - 1. Each i is a constant before any loop is unrolled,
// so inner loops whose bounds depend on it are unrolled too, which keeps arrays in registers.
template <int Count, int First = 0>
SMMFORGE_INLINE void for_constants(auto body) {
  if constexpr (First < Count) {
    body(First);
    for_constants<Count, First + 1>(body);
  }
}

}  // namespace smmforge::kernel::gaussians
