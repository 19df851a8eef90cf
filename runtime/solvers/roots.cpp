// The square root of a positive definite matrix, and its inverse.
#include "runtime/solvers/roots.hpp"

#include "generator/core/error.hpp"
#include "runtime/solvers/as_cp2k.hpp"
#include "runtime/solvers/dependence.hpp"

namespace smmforge::solvers {

std::optional<RootPair> coupled_roots(Control& it, const Matrix& s, const Spectrum& spectrum,
                                      int order, double tolerance, bool wants_y) {
  // This brings the eigenvalues into (0, 2).
  const double scale = 2 / (spectrum.upper + spectrum.tolerance + spectrum.lower);
  Matrix y = it.filtered_sum({{scale, s}});
  Matrix z = it.identity(s, Symmetry::kGeneral);
  ResidualBound bound(0.5);
  const auto rule = [&](double r) { return newton_schulz_residual(r, order); };
  for (int left = it.most_rounds(order == 2 ? 9. / 4 : 225. / 64); left > 0; --left) {
    Matrix r = it.sum({{1, it.product(z, y)}}, -1);
    const double measured = it.radius(r);
    if (!it.note(measured)) break;
    const bool is_last = bound.after_round(measured, rule) < tolerance;
    if (is_last && !wants_y) {
      z = it.product(root_factor(it, r, order), z);
    } else {
      root_round(it, y, z, std::move(r), order);
    }
    if (is_last)
      return RootPair{it.sum({{1 / std::sqrt(scale), y}}), it.sum({{std::sqrt(scale), z}})};
  }
  return std::nullopt;
}

Roots square_roots(const Matrix& s, const Options& options, const RootOptions& how) {
  if (how.order != 2 && how.order != 3) {
    refuse("root: the order is {}, but must be 2 or 3", how.order);
  }
  if (options.as_cp2k) return as_cp2k::square_roots(s, options, how);
  Control it("root", s, options);
  if (s.rows() == 0) return {s, s, it.report()};
  const Independent independent = without_dependence(it, it.scaled_self_adjoint(s, "S"));
  const Scaled& input = independent.s;
  const Spectrum spectrum = it.definite_spectrum(input);
  const Symmetry storage = how.result.value_or(result_storage(s));

  RootPair result{s, s};
  double error = HUGE_VAL;
  double greatest = 1 / spectrum.lower;  // of the inverse of S
  const bool solved = it.solve(it.filter_for(greatest), [&]() -> Inaccuracy {
    const auto found =
        coupled_roots(it, input.matrix, spectrum, how.order, it.goal(), how.wants_root);
    if (!found) return {error = HUGE_VAL};
    result = {it.self_adjoint_part(found->y, storage), it.self_adjoint_part(found->z, storage)};
    const auto& [y, z] = result;
    const double norm_z = it.greatest_eigenvalue(z);
    greatest = norm_z * norm_z;
    if (!it.resolves(greatest * spectrum.upper)) return {error = HUGE_VAL};
    const FinerFilter finer(it, 0.1);
    error = it.report().error = it.filter();  // which the products below cannot see
    const auto take = [&](const Matrix& residual) {
      it.report().error = std::max(it.report().error, it.largest(residual));
      error = std::max(error, it.error_from(residual));
    };
    if (how.wants_inverse_root) take(it.sum({{1, it.product(it.product(z, input.matrix), z)}}, -1));
    if (how.wants_root) {
      const Matrix residual = it.sum({{1, it.product(y, y)}, {-1, input.matrix}});
      take(it.sum({{1 / it.largest(input.matrix), residual}}));
      // An error among the small eigenvalues of Y hardly shows in its square.
      const double hidden = it.noise() * norm_z / 4;
      error = std::max(error, hidden);
      it.report().error = std::max(it.report().error, hidden);
    }
    return {error, it.precision() * (how.wants_inverse_root ? greatest : norm_z)};
  });
  it.report().condition = greatest * spectrum.upper;
  if (!solved) it.refuse_condition(it.report().condition, error);
  it.require_small_skew(input, "S", how.wants_inverse_root ? greatest : std::sqrt(greatest));
  if (how.wants_root) result.y = independent.result(it, result.y, input.exponent / 2);
  if (how.wants_inverse_root) result.z = independent.result(it, result.z, -input.exponent / 2);
  return {result.y, result.z, it.report()};
}

}  // namespace smmforge::solvers
