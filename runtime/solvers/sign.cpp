// The sign by Newton and Schulz: X <- X p(I - X^2), where p(y) begins the series of (1 - y)^-1/2.
#include "generator/core/error.hpp"
#include "runtime/solvers/iteration.hpp"

namespace smmforge::solvers {

Solution sign(const Matrix& a, const Options& options, int order) {
  if (order != 2 && order != 3) refuse("sign: the order is {}, but must be 2 or 3", order);
  Iteration it("sign", a, options, "an eigenvalue is too near 0, or is not real");
  if (a.rows() == 0) return {a, it.report()};
  it.limit_rounds(order == 2 ? 3. / 2 : 15. / 8);
  const Symmetry symmetry =
      a.symmetry() == Symmetry::kAntisymmetric ? Symmetry::kGeneral : a.symmetry();

  Matrix x = it.as_cp2k() ? it.filtered_sum({{1, a}}) : a;
  const double radius = it.radius(x);
  if (radius == 0) it.give_up();
  x = it.sum({{1 / radius, x}});
  do {
    Matrix y = it.product(x, x, {.symmetry = symmetry});
    const double scale = it.norm(y);
    y = it.sum({{-1, y}}, 1);
    it.note(it.norm(y), scale);
    y = order == 2 ? it.sum({{1, y}}, 2)
                   : it.product(y, y, {.beta = 1, .c = it.sum({{4. / 3, y}}, 8. / 3)});
    x = it.product(x, y, {.alpha = order == 2 ? 1. / 2 : 3. / 8, .symmetry = symmetry});
  } while (!it.has_converged() && !it.has_stalled());
  return {x, it.report()};
}

}  // namespace smmforge::solvers
