// The sign of a matrix.
#include "runtime/solvers/sign.hpp"

#include "generator/core/error.hpp"
#include "runtime/solvers/as_cp2k.hpp"

namespace smmforge::solvers {
namespace {

// The relative error of X as the sign of A, where that cannot be told from the eigenvalues alone.
// A square root of I that commutes with A is its sign only if the eigenvalues of B = X A are to the
// right of 0. They are if the powers of M = I - B vanish. The error E solves B E + E B = X (A X -
// X A), and the same powers sum the series for it (Smith, SIAM J. Appl. Math. 16, 1968).
double measured_error(Control& it, const Matrix& a, const Matrix& x) {
  const double noise = it.noise();
  const double size = it.largest(x);
  const FinerFilter finer(it, 0.01 / size);
  const Matrix b = it.product(x, a);
  Matrix e = it.sum({{1, it.product(a, x)}, {-1, b}});
  // It is scaled to 1, so that the filter leaves it whole.
  const double unit = std::max(it.largest(e), it.precision() * it.precision());
  e = it.sum({{1 / unit, e}});
  e = it.sum({{0.5, it.product(x, e)}, {-0.5, it.product(e, x)}});
  Matrix m = it.sum({{-1, b}}, 1);
  double growth = 1;
  for (int doublings = 0; doublings < it.most_rounds(2); ++doublings) {
    const double radius = it.radius(m);
    if (radius < 0.5) return unit * it.largest(e) / size;
    // The slowest of the powers belongs to the eigenvalue that is nearest to the imaginary axis.
    // Noise must not be able to move it across.
    growth = std::max(growth, it.largest(m));
    if (!(std::ldexp(noise * growth, doublings) < 0.5)) break;
    e = it.sum({{1, e}, {1, it.product(it.product(m, e), m)}});
    m = it.product(m, m);
  }
  return HUGE_VAL;
}

}  // namespace

std::optional<Signs> sign_iteration(Control& it, Matrix x, int order,
                                    const std::function<bool(const Matrix&)>& is_enough) {
  const double growth = order == 2 ? 3. / 2 : 15. / 8;
  const auto rule = [&](double r) { return newton_schulz_residual(r, order); };
  ResidualBound bound(0.5);
  double distance = 0;
  for (int round = 0; distance > 0 || it.noise() * std::pow(growth, round) < 10; ++round) {
    if (is_enough && is_enough(x)) break;
    Matrix y = it.sum({{-1, it.product(x, x, {.symmetry = x.symmetry()})}}, 1);
    const double measured = it.radius(y);
    if (!it.note(measured)) break;
    if (measured < 0.5) {
      const auto so_far = [&](double value) {
        for (int i = 0; i < round; ++i) value = sign_round(value, order);
        return value;
      };
      const double least = std::sqrt(1 - std::min(measured + 30 * it.noise(), 0.75));
      distance = std::max(distance, preimage(least, so_far));
    }
    x = sign_round(it, x, std::move(y), order);
    if (bound.after_round(measured, rule) < it.goal()) return Signs{x, distance};
  }
  return std::nullopt;
}

Solution sign(const Matrix& a, const Options& options, int order) {
  if (order != 2 && order != 3) refuse("sign: the order is {}, but must be 2 or 3", order);
  if (options.as_cp2k) return as_cp2k::sign(a, options, order);
  if (options.threshold != 0) refuse("sign: there is no basis for a threshold to drop from");
  Control it("sign", a, options);
  if (a.rows() == 0) return {a, it.report()};
  Matrix first = it.scaled(a).matrix;
  double radius = it.radius(first);
  if (radius == 0) refuse("sign: {}: the matrix is all zeros", kNoSign);
  const bool is_self_adjoint = it.skew(first) <= 4 * it.precision();
  const Symmetry storage =
      a.symmetry() == Symmetry::kAntisymmetric ? Symmetry::kGeneral : a.symmetry();
  if (is_self_adjoint) {
    first = it.self_adjoint_part(first, self_adjoint_storage(a));
    const Spectrum spectrum = it.spectrum(first);
    radius = std::min(radius, std::max(-spectrum.lower, spectrum.upper) + spectrum.tolerance);
  }
  first = options.algebra->sum(
      {{1 / radius, first}}, {.symmetry = is_self_adjoint ? first.symmetry() : Symmetry::kGeneral});

  Matrix x = first;
  const bool solved = it.solve(it.filter_for_gap(), [&]() -> Inaccuracy {
    const std::optional<Signs> signs = sign_iteration(it, first, order);
    if (!signs) return {};
    x = is_self_adjoint ? it.self_adjoint_part(signs->matrix, storage)
                        : options.algebra->sum({{1, signs->matrix}}, {.symmetry = storage});
    it.report().condition = 1 / signs->distance;
    // The eigenvalues on the two sides of 0 are at least twice the distance apart.
    const double gap = 2 * signs->distance;
    Inaccuracy error{it.error_across(gap) + it.precision() / gap, it.precision() / gap};
    if (!is_self_adjoint || (error.rounding > it.worst_error() / 2 && it.noise() < gap / 100))
      error = {measured_error(it, first, x), 0};
    const FinerFilter finer(it, 0.1);
    const Matrix residual = it.sum({{1, it.product(x, x, {.symmetry = storage})}}, -1);
    const double size = std::max(it.largest(x), 1.0);
    // A large X leaves rounding in its square that says nothing about its own error.
    const double most = it.largest(residual);
    const double of_square = std::max(most / size, most - 8 * it.precision() * size * size);
    it.report().error = error.total = std::max({of_square, error.total, it.precision()});
    return error;
  });
  if (!solved)
    it.refuse_for(
        text("an eigenvalue is too near 0 for {}{}", name_of(a.type()),
             is_self_adjoint ? "" : ", or is not real, or the matrix is too far from normal"));
  return {x, it.report()};
}

}  // namespace smmforge::solvers
