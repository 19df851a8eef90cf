// The inverse of a positive definite matrix.
#include "runtime/solvers/as_cp2k.hpp"
#include "runtime/solvers/dependence.hpp"

namespace smmforge::solvers {
namespace {

// A V for which V S is near I, or nothing if the iteration does not converge. After a round the
// eigenvalues of V S lie in [lowest, 1], and centring that range on 1 doubles the pace (Pan and
// Schreiber, 1991).
std::optional<Matrix> left_inverse(Control& it, const Matrix& s, const Spectrum& spectrum) {
  // A round folds the top of the range onto its bottom, where noise must not take it below 0.
  const auto centring = [](double lowest) { return 2 / (1 + std::max(lowest, 0.02)); };
  const double upper = spectrum.upper + spectrum.tolerance;
  double lowest = spectrum.lower / upper;
  double factor = centring(lowest);
  Matrix v = it.identity(s, Symmetry::kGeneral, 1 / upper);
  ResidualBound bound(0.5);
  for (int left = it.most_rounds(2); left > 0; --left) {
    if (factor != 1) v = it.sum({{factor, v}});
    const Matrix t = it.product(v, s);
    const double measured = it.radius(it.sum({{1, t}}, -1));
    if (!it.note(measured)) break;
    v = inverse_round(it, v, t, Symmetry::kGeneral);
    const double rest = bound.after_round(measured, [](double r) { return r * r; });
    if (rest < it.goal()) return v;
    lowest *= factor * (2 - factor * lowest);
    factor = rest < 1 ? 1 : centring(lowest);
  }
  return std::nullopt;
}

}  // namespace

Solution inverse(const Matrix& s, const Options& options, const InverseOptions& how) {
  if (options.as_cp2k) return as_cp2k::inverse(s, options, how);
  Control it("inverse", s, options);
  if (s.rows() == 0) return {s, it.report()};
  const Independent independent = without_dependence(it, it.scaled_self_adjoint(s, "S"));
  const Scaled& input = independent.s;
  const Spectrum spectrum = it.definite_spectrum(input);
  const Symmetry storage = how.result.value_or(result_storage(s));

  std::optional<Matrix> result;
  double error = HUGE_VAL;
  double greatest = 1 / spectrum.lower;
  const auto measure = [&](const Matrix& v) {
    result = ops::filtered(it.self_adjoint_part(v, storage), it.filter());
    const FinerFilter none(it, 0);
    const Matrix residual = it.sum({{1, it.product(*result, input.matrix)}}, -1);
    // The product's own rounding may hide that much.
    it.report().error = std::max(it.largest(residual), it.precision() * it.largest(*result) / 4);
    return it.error_from(residual);
  };
  const bool solved = it.solve(it.filter_for(1), [&]() -> Inaccuracy {
    std::optional<Matrix> v = left_inverse(it, input.matrix, spectrum);
    if (!v) return {error = HUGE_VAL};
    error = measure(*v);
    greatest = it.greatest_eigenvalue(*result);
    const double rounding = it.precision() * greatest * spectrum.upper;
    if (!(rounding < 0.25)) return {error = HUGE_VAL};
    // S V - I is larger than V S - I by up to the condition, and the self-adjoint part of V has the
    // larger of the two. Rounds with precise residuals remove the difference.
    constexpr int kMostRefinements = 3;
    const double enough = std::max({it.allowed_error() / 8, 100 * it.precision(), rounding});
    for (int round = 0; round < kMostRefinements && error > std::min(enough, it.worst_error());
         ++round) {
      {
        const FinerFilter finer(it, 1 / std::max(greatest, 10.0));
        const Matrix residual = it.precise_product(*v, input.matrix, -1);
        if (!it.note(it.radius(residual))) return {error = HUGE_VAL};
        v = it.filtered_sum({{1, *v}, {-1, it.product(residual, *v)}});
      }
      error = measure(*v);
    }
    return {error, rounding};
  });
  it.report().condition = greatest * spectrum.upper;
  if (!solved) it.refuse_condition(it.report().condition, error);
  it.require_small_skew(input, "S", greatest);
  return {independent.result(it, *result, -input.exponent), it.report()};
}

}  // namespace smmforge::solvers
