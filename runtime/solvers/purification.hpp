// Purification: polynomials that drive the eigenvalues of X to 0 and 1 while its trace goes to the
// number of occupied states. X starts as the Hamiltonian with its spectrum reversed into [0, 1].
#pragma once

#include "runtime/solvers/iteration.hpp"

namespace smmforge::solvers {

// Maps energies to the eigenvalues of the first X, and back.
struct EnergyScale {
  double lower;
  double upper;

  double to_x(double energy) const { return (upper - energy) / (upper - lower); }
  double to_energy(double x) const { return upper - (upper - lower) * x; }
};

// Each returns the last X, and leaves the chemical potential in the report.
Matrix trs4(Iteration& it, Matrix x, double occupied, EnergyScale scale);
Matrix tc2(Iteration& it, Matrix x, double occupied, EnergyScale scale, Gap& gap);

// Together the polynomials make a step, which rises over `width` of [0, 1]. If that is as fine as
// rounding, it has parted equal eigenvalues by chance.
inline void require_gap(const Iteration& it, double width) {
  if (width < 10 * it.precision()) it.give_up();
}

}  // namespace smmforge::solvers
