#include "runtime/solvers/dependence.hpp"

#include "runtime/solvers/diagonalisation.hpp"
#include "runtime/solvers/sign.hpp"

namespace smmforge::solvers {
namespace {

// Lanczos's method is as sure to see an end within a share g of the width after 13 / sqrt(g) steps
// as Control::spectrum is to see it within 1%. Returns false if it would take too many.
bool is_surely_above(const Control& it, const Matrix& m, double level, Spectrum& spectrum) {
  if (spectrum.lower - spectrum.tolerance > level) return true;
  const double most_steps = std::min<double>(4 * m.rows(), 4000);
  for (double taken = 0; spectrum.lower > level;) {
    const double steps = 13 * std::sqrt((spectrum.upper - level) / (spectrum.lower - level));
    if (steps <= taken) return true;
    taken = std::ceil(1.25 * steps);
    if (taken > most_steps) break;
    const ops::Bounds ends = it.options().algebra->lanczos_bounds(m, 0.0, static_cast<int>(taken));
    spectrum.lower = std::min(spectrum.lower, ends.lower);
  }
  return false;
}

Matrix projector_by_sign(Control& it, const Matrix& m, double level, const Spectrum& spectrum) {
  const double radius = spectrum.upper + spectrum.tolerance + level;
  const auto signs = sign_iteration(it, it.sum({{1 / radius, m}}, -level / radius), 3);
  if (!signs) it.refuse_for("an eigenvalue of S is too near the threshold");
  return it.sum({{-0.5, signs->matrix}}, 0.5);
}

}  // namespace

std::optional<Dropped> eigenvectors_under(Control& it, const Matrix& m, double level,
                                          Spectrum& spectrum) {
  if (is_surely_above(it, m, level, spectrum)) return std::nullopt;
  // The projector must be exact to the type's precision, whatever accuracy the caller wants.
  Options exact = it.options();
  exact.filter = {};
  Control unfiltered(it.report().method, m, exact);
  const Matrix projector = can_diagonalise(m, exact)
                               ? projector_by_diagonalising(m, level)
                               : projector_by_sign(unfiltered, m, level, spectrum);
  it.report().flops += unfiltered.report().flops;
  const int64_t count = std::llround(it.trace(projector));
  if (count == 0) return std::nullopt;
  return Dropped{projector, count};
}

Independent without_dependence(Control& it, const Scaled& s) {
  const double threshold = it.options().threshold;
  if (threshold == 0) return {s, {}};
  const double level = std::ldexp(threshold, -s.exponent);
  Spectrum spectrum = it.spectrum(s.matrix);
  // Rounding may leave a dependent function's eigenvalue a little under 0, but no more.
  if (!(spectrum.lower > -level)) it.definite_spectrum(s);
  if (!(level < spectrum.upper)) {
    refuse("{}: threshold is {}, which would drop every function: S has no eigenvalue above {:.3g}",
           it.report().method, threshold, std::ldexp(spectrum.upper, s.exponent));
  }
  const std::optional<Dropped> dropped = eigenvectors_under(it, s.matrix, level, spectrum);
  if (!dropped) return {s, {}};
  it.report().dropped = dropped->count;
  const Matrix raised = it.sum({{1, s.matrix}, {spectrum.upper - level, dropped->projector}});
  return {{raised, s.exponent, s.skew}, dropped};
}

Matrix Independent::result(Control& it, const Matrix& function, int exponent) const {
  if (!dropped) return it.unscaled(function, exponent);
  const Matrix kept = on_kept_functions(it, function, *dropped);
  return it.unscaled(it.self_adjoint_part(kept, function.symmetry()), exponent);
}

Matrix on_kept_functions(Control& it, const Matrix& m, const Dropped& dropped) {
  const FinerFilter none(it, 0);
  const Matrix half = it.sum({{1, m}, {-1, it.product(dropped.projector, m)}});
  return it.sum({{1, half}, {-1, it.product(half, dropped.projector)}});
}

}  // namespace smmforge::solvers
