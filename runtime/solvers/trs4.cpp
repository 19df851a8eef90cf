// Trace resetting of order 4 (Niklasson, Tymczak and Challacombe, 2003): X <- F + gamma G, with
// F = X^2 (4X - 3X^2) and G = X^2 (I - X)^2, and the gamma that gives the right trace. That is
// monotonic only for gamma in [0, 6]. Beyond, X^2 or 2X - X^2 moves the trace the right way.
#include <cmath>

#include "runtime/solvers/purification.hpp"

namespace smmforge::solvers {
namespace {

constexpr double kMostGamma = 6;
constexpr double kMcWeeny = 3;  // the gamma of 3X^2 - 2X^3

double after_rounds(double x, std::span<const double> gammas) {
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

// The eigenvalue of the first X that those rounds take to `level`.
double taken_to(double level, std::span<const double> gammas, double tolerance) {
  for (double low = 0, high = 1;;) {
    const double middle = (low + high) / 2;
    const double excess = after_rounds(middle, gammas) - level;
    if (std::abs(excess) < tolerance || (high - low) / 2 < tolerance) return middle;
    (excess < 0 ? low : high) = middle;
  }
}

}  // namespace

Matrix trs4(Iteration& it, Matrix x, double occupied, EnergyScale scale) {
  const ops::ProductOptions stored{.symmetry = x.symmetry()};
  std::vector<double> gammas;
  for (bool done = false; !done;) {
    const Matrix q = it.product(x, x, stored);
    it.note(it.norm(it.sum({{1, q}, {-1, x}})), it.norm(x));
    const double cubes = it.dot(q, x);
    const double fourths = std::pow(it.norm(q), 2);
    const double missing = occupied - (4 * cubes - 3 * fourths);
    const double trace_g = it.trace(q) - 2 * cubes + fourths;

    const bool counted = std::abs(missing) < 0.5;
    done = counted && (it.has_converged() || it.has_stalled());
    double gamma = missing / std::max(trace_g, std::abs(missing) / 100);
    if (std::abs(missing) < 1e-14) gamma = 0;
    // Near the end both traces are mostly rounding.
    if (done || (counted && it.is_near() && !it.as_cp2k())) gamma = kMcWeeny;
    if (!done) gammas.push_back(gamma);

    if (gamma > kMostGamma) {
      x = it.filtered_sum({{2, x}, {-1, q}});
    } else if (gamma < 0) {
      x = q;
    } else {
      x = it.sum({{4 - 2 * gamma, x}, {gamma - 3, q}}, gamma);
      x = it.product(q, x, stored);
    }
  }
  require_gap(it, taken_to(0.75, gammas, 2e-16) - taken_to(0.25, gammas, 2e-16));
  it.report().chemical_potential = scale.to_energy(taken_to(0.5, gammas, 1e-6));
  return x;
}

}  // namespace smmforge::solvers
