// The orbital transformation of VandeVondele and Hutter, J. Chem. Phys. 118, 4365 (2003).
//
// The reference orbitals C0 are orthonormal in the metric S, and X is orthogonal to them. Then
//
//   C(X) = C0 cos U + X sinc U,  with U = (X^T S X)^1/2 and sinc u = sin(u) / u,
//
// is orthonormal too, so a minimiser can move X freely within that linear space. All matrices are
// real, with a row for each basis function and a column for each orbital.
#pragma once

#include <optional>

#include "runtime/ops/dense/algebra.hpp"

namespace smmforge::solvers {

// It keeps the matrices that it is given, which must not change afterwards.
class OrbitalTransformation {
 public:
  OrbitalTransformation(ops::DenseMatrix c0, ops::DenseMatrix s_c0);

  void move_to(ops::DenseMatrix x, ops::DenseMatrix s_x);

  // Sets W = M S C0, where M is the minimiser's preconditioner. A gradient G is made to satisfy
  // W^T G = 0, so that the step M G is orthogonal to C0. Without a preconditioner, W is S C0.
  void constrain_by(ops::DenseMatrix w);

  // Returns C(X).
  ops::DenseMatrix orbitals() const;

  // Returns the energy's derivative by X, from its derivative by C.
  ops::DenseMatrix gradient(const ops::DenseMatrix& by_orbitals) const;

 private:
  struct Point {
    ops::DenseMatrix x;
    ops::DenseMatrix s_x;
    ops::DenseMatrix axes;       // the eigenvectors of U
    std::vector<double> angles;  // its eigenvalues
    ops::DenseMatrix sinc;       // of U
  };

  struct Constraint {
    ops::DenseMatrix w;
    ops::DenseMatrix inverse;  // of (S C0)^T W
  };

  const Point& point() const;

  ops::DenseMatrix c0_;
  ops::DenseMatrix s_c0_;
  std::optional<Point> point_;
  std::optional<Constraint> constraint_;
};

}  // namespace smmforge::solvers
