// The change to an orthonormal basis, by any Z with Z S Z* = I. Where functions were dropped, that
// holds on the space of those that are kept, and Z is 0 on the rest.
#pragma once

#include "runtime/solvers/dependence.hpp"

namespace smmforge::solvers {

struct Basis {
  Matrix z;
  int exponent;                  // the caller's S is ours times 2^exponent
  std::optional<Matrix> s = {};  // if it is known, Z is refined against it
  double greatest = 1;           // of the inverse of S
  double condition = 1;
  double residual = 0;  // of Z S Z* - I
  std::optional<Dropped> dropped = {};
  bool is_callers = false;  // Z was kept from an earlier call

  bool is_usable() const { return residual < 0.05; }
  double norm_z() const { return std::sqrt(std::max(greatest, 1.0)); }
};

// The change of basis has a finer filter than the work in it, so that it adds little noise.
inline constexpr double kFinerForBasis = 1. / 16;

// Z is only good enough to be refined. The options' threshold drops functions.
Basis basis_for(Control& it, const Scaled& s);

// From the caller's S^-1/2, and from S too if that is known.
Basis basis_from_root(Control& it, const Matrix& root, const std::optional<Scaled>& s);

// Improves Z until its residual is within the noise or stops falling. It needs S.
void refine(Control& it, Basis& basis);

// Z M Z*.
Matrix transformed(Control& it, const Basis& basis, const Matrix& m,
                   Symmetry symmetry = Symmetry::kGeneral);

}  // namespace smmforge::solvers
