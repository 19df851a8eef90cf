// Near-dependent basis functions are the eigenvectors of S whose eigenvalues are under a threshold.
// Dropping them is Lowdin's canonical orthogonalisation (Adv. Quantum Chem. 5, 1970). Here every
// matrix keeps its rows, and a projector says what was dropped.
#pragma once

#include "runtime/solvers/control.hpp"

namespace smmforge::solvers {

struct Dropped {
  Matrix projector;
  int64_t count;
};

// Of a self-adjoint matrix, with no filter. Returns nothing if no eigenvalue is under the level. It
// may improve the lower end of `spectrum`.
std::optional<Dropped> eigenvectors_under(Control& it, const Matrix& m, double level,
                                          Spectrum& spectrum);

struct Independent {
  Scaled s;  // with its small eigenvalues raised to its greatest, so that it is definite
  std::optional<Dropped> dropped;

  // A function of `s`, as 0 on the dropped functions and times 2^exponent. It keeps its storage.
  Matrix result(Control& it, const Matrix& function, int exponent) const;
};

// Applies the threshold of the options, and counts what it drops in the report.
Independent without_dependence(Control& it, const Scaled& s);

// (I - N) m (I - N) for the projector N, with no filter, as a general matrix.
Matrix on_kept_functions(Control& it, const Matrix& m, const Dropped& dropped);

}  // namespace smmforge::solvers
