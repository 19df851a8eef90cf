#include "runtime/solvers/recurrences.hpp"

#include <cmath>

namespace smmforge::solvers {

Matrix sign_round(Iteration& it, const Matrix& x, Matrix y, int order) {
  const Symmetry symmetry = y.symmetry();
  y = order == 2 ? it.sum({{1, y}}, 2)
                 : it.product(y, y, {.beta = 1, .c = it.sum({{4. / 3, y}}, 8. / 3)});
  return it.product(x, y, {.alpha = order == 2 ? 1. / 2 : 3. / 8, .symmetry = symmetry});
}

double sign_round(double x, int order) {
  const double y = 1 - x * x;
  return x * (1 + y / 2 + (order == 2 ? 0 : 3 * y * y / 8));
}

Matrix root_factor(Iteration& it, const Matrix& r, int order) {
  return order == 2 ? it.sum({{-1. / 2, r}}, 1)
                    : it.sum({{-1. / 2, r}, {3. / 8, it.product(r, r)}}, 1);
}

void root_round(Iteration& it, Matrix& y, Matrix& z, Matrix r, int order) {
  r = root_factor(it, r, order);
  y = it.product(y, r);
  z = it.product(r, z);
}

double newton_schulz_residual(double r, int order) {
  return order == 2 ? r * r * (3 + r) / 4 : r * r * r * (40 + r * (15 + 9 * r)) / 64;
}

Matrix inverse_round(Iteration& it, const Matrix& v, const Matrix& t, Symmetry symmetry) {
  return it.filtered_sum({{2, v}, {-1, it.product(t, v, {.symmetry = symmetry})}});
}

Matrix purification_round(Iteration& it, Matrix x, const Matrix& q, double gamma) {
  if (gamma > kMostGamma) return it.filtered_sum({{2, x}, {-1, q}});
  if (gamma < 0) return q;
  x = it.sum({{4 - 2 * gamma, x}, {gamma - 3, q}}, gamma);
  return it.product(q, x, {.symmetry = q.symmetry()});
}

Matrix late_purification_round(Iteration& it, Matrix x, const Matrix& q, double gamma) {
  const Matrix r = ops::filtered(it.sum({{1, x}, {-1, q}}), it.filter() / 4);
  if (gamma != kMcWeeny) x = it.sum({{1, x}, {(gamma - kMcWeeny) / 2, r}});
  return it.product(r, x, {.alpha = 2, .beta = 1, .c = q});
}

double purification_rounds(double x, std::span<const double> gammas) {
  for (const double gamma : gammas) {
    const double q = x * x;
    if (gamma > kMostGamma) {
      x = 2 * x - q;
    } else {
      x = gamma < 0 ? q : q * (4 * x - 3 * q + gamma * (1 - x) * (1 - x));
    }
  }
  return x;
}

double resetting_gamma(double missing, double trace_g) {
  return std::abs(missing) < 1e-14 ? 0 : missing / std::max(trace_g, std::abs(missing) / 100);
}

}  // namespace smmforge::solvers
