// The iteration for the roots, which the density matrix uses too.
#pragma once

#include "runtime/solvers/control.hpp"

namespace smmforge::solvers {

struct RootPair {
  Matrix y;  // the root
  Matrix z;  // its inverse
};

// Both are general and unchecked. Returns nothing if the iteration does not converge. Without
// `wants_y`, Y is of no use.
std::optional<RootPair> coupled_roots(Control& it, const Matrix& s, const Spectrum& spectrum,
                                      int order, double tolerance, bool wants_y);

}  // namespace smmforge::solvers
