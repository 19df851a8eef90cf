#include "runtime/solvers/basis.hpp"

#include "runtime/ops/matrix/scaling.hpp"
#include "runtime/solvers/roots.hpp"

namespace smmforge::solvers {
namespace {

// While the inverse of S is smaller than this, little cancels in a change of basis.
constexpr double kMildInverse = 100;

}  // namespace

Basis basis_for(Control& it, const Scaled& s) {
  const Independent independent = without_dependence(it, s);
  const Scaled& definite = independent.s;
  const Spectrum spectrum = it.definite_spectrum(definite);
  Basis basis{s.matrix, s.exponent, s.matrix, 1 / spectrum.lower};
  const bool solved = it.solve(it.filter_for(basis.greatest), [&]() -> Inaccuracy {
    const auto found = coupled_roots(it, definite.matrix, spectrum, 3, std::sqrt(it.goal()), false);
    if (!found) return {};
    basis.z = found->z;
    const Matrix z = it.self_adjoint_part(basis.z, self_adjoint_storage(basis.z));
    basis.greatest = std::pow(it.greatest_eigenvalue(z), 2);
    return {it.resolves(basis.greatest * spectrum.upper) ? 0 : HUGE_VAL};
  });
  it.report().condition = basis.condition = basis.greatest * spectrum.upper;
  if (!solved) it.refuse_condition(basis.condition, HUGE_VAL);
  basis.dropped = independent.dropped;
  if (basis.dropped) basis.z = on_kept_functions(it, basis.z, *basis.dropped);
  return basis;
}

Basis basis_from_root(Control& it, const Matrix& root, const std::optional<Scaled>& s) {
  const Scaled z = it.scaled_self_adjoint(root, "inverse_sqrt");
  // No S that the type can resolve has an inverse root with eigenvalues that are further apart.
  const double least_share = std::sqrt(it.precision());
  Spectrum spectrum = it.spectrum(z.matrix);
  if (!(spectrum.upper > 0 && spectrum.lower > -least_share * spectrum.upper)) {
    refuse("{}: inverse_sqrt is not positive definite: its eigenvalues go from {:.3g} to {:.3g}",
           it.report().method, std::ldexp(spectrum.lower, z.exponent),
           std::ldexp(spectrum.upper, z.exponent));
  }
  const std::optional<Dropped> dropped =
      eigenvectors_under(it, z.matrix, least_share * spectrum.upper, spectrum);
  if (dropped)
    spectrum = it.spectrum(it.sum({{1, z.matrix}, {spectrum.upper, dropped->projector}}));

  // In our units the greatest eigenvalue of S is about 1.
  const double lowest = std::max(spectrum.lower, least_share * spectrum.upper);
  const int exponent = s ? s->exponent : -2 * (z.exponent + std::ilogb(lowest));
  const int shift = z.exponent + exponent / 2;
  Basis basis{.z = ops::times_power_of_two(z.matrix, shift),
              .exponent = exponent,
              .greatest = std::pow(std::ldexp(spectrum.upper, shift), 2),
              .condition = std::pow(spectrum.upper / lowest, 2),
              .dropped = dropped,
              .is_callers = true};
  if (s) basis.s = s->matrix;
  return basis;
}

// The large elements of Z cancel in Z M, and the second product would amplify what rounding leaves
// there.
Matrix transformed(Control& it, const Basis& basis, const Matrix& m, Symmetry symmetry) {
  const bool is_plain_enough =
      basis.greatest < kMildInverse || it.precision() * basis.greatest < it.filter();
  const Matrix half = [&] {
    const FinerFilter finer(it, 1 / basis.norm_z());
    return is_plain_enough ? it.product(basis.z, m) : it.precise_product(basis.z, m);
  }();
  return it.product(half, ops::adjoint(basis.z), {.symmetry = symmetry});
}

// Z <- (I - R / 2) Z squares the residual R.
void refine(Control& it, Basis& basis) {
  if (!basis.s) return;
  const double enough = it.filter() + 8 * it.precision() * basis.norm_z();
  const FinerFilter finer(it, kFinerForBasis);
  // Half of the product serves unless S is ill-conditioned, when its two halves may differ.
  const Symmetry symmetry =
      basis.greatest < kMildInverse ? self_adjoint_storage(basis.z) : Symmetry::kGeneral;
  for (double before = HUGE_VAL;; before = basis.residual) {
    Matrix r = it.sum({{1, transformed(it, basis, *basis.s, symmetry)}}, -1);
    if (basis.dropped) r = it.sum({{1, r}, {1, basis.dropped->projector}});
    basis.residual = it.error_from(r);
    if (basis.residual <= enough || !(basis.residual < std::min(before / 2, 0.9))) return;
    basis.z = it.filtered_sum({{1, basis.z}, {-0.5, it.product(r, basis.z)}});
  }
}

}  // namespace smmforge::solvers
