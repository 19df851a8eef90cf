// The Fermi-Dirac function of self-adjoint matrices, by products alone.
#pragma once

#include "runtime/solvers/purification.hpp"

namespace smmforge::solvers {

// Hamiltonians in an orthonormal basis.
struct Hamiltonians {
  Ensemble matrices;
  Spectrum spectrum;  // of all together
  // So many weighted states only stand in for basis functions that were dropped. They have the
  // greatest energy of the spectrum, and are not counted.
  double dropped = 0;

  double states() const;
  // Each matrix with its spectrum reversed into [0, 1]. `matrices` keeps its own.
  Ensemble reversed(const Iteration& it, const EnergyScale& scale) const;
  // A scale that leaves a margin, since noise could push out an eigenvalue at an end of [0, 1].
  EnergyScale scale() const;
};

struct Occupied {
  Ensemble matrices;
  Occupation occupation;
  // The error of a series, with its noise. It may be as large among the empty states as elsewhere.
  double error = 0;
};

// The temperature is above 0. Returns nothing if it is too low to stand out from the noise, and
// there is no gap either.
std::optional<Occupied> fermi_expansion(Control& it, const Hamiltonians& ks,
                                        const Filling& filling);

}  // namespace smmforge::solvers
