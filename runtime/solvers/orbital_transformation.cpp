#include "runtime/solvers/orbital_transformation.hpp"

#include <algorithm>
#include <cmath>

namespace smmforge::solvers {
namespace {

using ops::DenseMatrix;

DenseMatrix function_of_angles(const DenseMatrix& axes, std::vector<double> angles,
                               double (*function)(double)) {
  std::ranges::transform(angles, angles.begin(), function);
  return from_spectrum(axes, angles);
}

}  // namespace

OrbitalTransformation::OrbitalTransformation(DenseMatrix c0, DenseMatrix s_c0)
    : c0_(std::move(c0)), s_c0_(std::move(s_c0)) {
  if (is_complex(c0_.type())) refuse("the orbital transformation needs real orbitals");
}

void OrbitalTransformation::move_to(DenseMatrix x, DenseMatrix s_x) {
  point_.reset();
  DenseMatrix axes = dense_product(transposed(x), s_x);
  std::vector<double> angles = diagonalise(axes, Triangle::kUpper);
  for (double& each : angles) each = std::sqrt(std::max(each, 0.0));
  DenseMatrix sinc = function_of_angles(axes, angles, dense::sinc);
  point_ = {std::move(x), std::move(s_x), std::move(axes), std::move(angles), std::move(sinc)};
}

void OrbitalTransformation::constrain_by(DenseMatrix w) {
  constraint_.reset();
  const DenseMatrix overlaps = dense_product(transposed(s_c0_), w);
  cholesky(overlaps, Triangle::kUpper);
  constraint_ = {std::move(w), inverse_from_cholesky(overlaps, Triangle::kUpper)};
}

const OrbitalTransformation::Point& OrbitalTransformation::point() const {
  if (!point_) refuse("the orbital transformation has no X yet");
  return *point_;
}

DenseMatrix OrbitalTransformation::orbitals() const {
  const Point& at = point();
  DenseMatrix c = dense_product(
      c0_, function_of_angles(at.axes, at.angles, [](double angle) { return std::cos(angle); }));
  multiply_into(c, at.x, at.sinc, 1, 1);
  return c;
}

// In the eigenbasis of U^2, a change of U^2 changes a function of it element by element, by that
// function's divided differences. Pulling D back through cos U and sinc U in that way gives T.
DenseMatrix OrbitalTransformation::gradient(const DenseMatrix& by_orbitals) const {
  const Point& at = point();
  if (!constraint_) refuse("the orbital transformation has no constraint yet");
  const auto in_eigenbasis = [&](const DenseMatrix& right) {
    const DenseMatrix plain = dense_product(transposed(by_orbitals), right);
    return dense_product(transposed(at.axes), dense_product(plain, at.axes));
  };
  const DenseMatrix t = in_eigenbasis(at.x);
  const DenseMatrix through_cosine = in_eigenbasis(c0_);
  ops::Storage storage(t.queue(), Lifetime::kCall);
  t.each_strip(dense::WeighAngles{{}, t.view(), through_cosine.view(), storage.copy_of(at.angles)});
  assign(t, duplicate(transposed(t)), 1, 1);

  // G = D sinc U + S X (T + T^T)
  DenseMatrix g = dense_product(by_orbitals, at.sinc);
  multiply_into(g, at.s_x, dense_product(at.axes, dense_product(t, transposed(at.axes))), 1, 1);

  // G - S C0 ((S C0)^T W)^-1 W^T G
  const DenseMatrix violation = dense_product(transposed(constraint_->w), g);
  multiply_into(g, s_c0_, dense_product(constraint_->inverse, violation), -1, 1);
  return g;
}

}  // namespace smmforge::solvers
