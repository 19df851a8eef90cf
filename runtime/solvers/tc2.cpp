// Trace correction of order 2 (Niklasson, 2002): X <- X^2 or 2X - X^2, whichever moves the trace
// towards its goal. Where the gap's place is known, X is first stretched so that the polynomial
// folds the spectrum onto itself. That, and finding the gap from the residuals, follow Rubensson
// and Niklasson (2014).
#include <cmath>

#include "runtime/solvers/purification.hpp"

namespace smmforge::solvers {
namespace {

struct Tc2Round {
  bool squares;      // or takes 2W - W^2
  double stretch;    // W = stretch * X + shift()
  double norm = 0;   // of W - W^2
  double trace = 0;  // of the same

  double shift() const { return squares ? 1 - stretch : 0; }

  double apply(double x) const {
    const double w = stretch * x + shift();
    return squares ? w * w : 2 * w - w * w;
  }

  double undo(double y) const {
    return ((squares ? std::sqrt(y) : 1 - std::sqrt(1 - y)) - shift()) / stretch;
  }
};

double before_rounds(double y, std::span<const Tc2Round> rounds) {
  for (size_t i = rounds.size(); i-- > 0;) y = rounds[i].undo(y);
  return y;
}

// Late in the iteration, some eigenvalue w has w - w^2 of at least norm^2 / trace. Traced back to
// the first X, the two such w bound the gap from outside.
void estimate_gap(std::span<const Tc2Round> rounds, EnergyScale scale, Gap& gap) {
  const double edge = 6 - 4 * std::sqrt(2.0);
  double lumo = 1;
  double homo = 0;
  for (; !rounds.empty() && rounds.back().norm < edge - edge * edge;
       rounds = rounds.first(rounds.size() - 1)) {
    const Tc2Round& last = rounds.back();
    const double discriminant = 1 - 4 * last.norm * last.norm / last.trace;
    if (last.trace < 1e-14 || discriminant < 0) continue;
    lumo = std::min(lumo, before_rounds((1 - std::sqrt(discriminant)) / 2, rounds));
    homo = std::max(homo, before_rounds((1 + std::sqrt(discriminant)) / 2, rounds));
  }
  gap.lumo = scale.to_energy(lumo);
  gap.homo = scale.to_energy(homo);
}

// The eigenvalues of X that are folded onto 0 and onto 1. With 0 and 1 themselves, nothing is.
std::pair<double, double> folding_points(EnergyScale scale, const Gap& gap) {
  if (!gap.accelerates || gap.homo == 0) return {0, 1};
  const double low = scale.to_x(std::abs(gap.lumo));
  const double high = scale.to_x(-std::abs(gap.homo));
  const double margin = low - high < 0.005 ? 0.002 : 0;
  return {low - margin, high + margin};
}

}  // namespace

Matrix tc2(Iteration& it, Matrix x, double occupied, EnergyScale scale, Gap& gap) {
  const ops::ProductOptions stored{.symmetry = x.symmetry()};
  auto [low, high] = folding_points(scale, gap);
  std::vector<Tc2Round> rounds;
  for (bool squares = true, done = false; !done;) {
    Tc2Round round{squares, squares ? 2 / (2 - low) : 2 / (1 + high)};
    if (round.stretch != 1) x = it.sum({{round.stretch, x}}, round.shift());
    const Matrix q = it.product(x, x, stored);
    const Matrix residual = it.sum({{1, x}, {-1, q}});
    round.norm = it.norm(residual);
    round.trace = it.trace(residual);
    it.note(round.norm, it.norm(x));
    x = squares ? q : it.sum({{2, x}, {-1, q}});

    const double if_squared = it.trace(q) - occupied;
    const double otherwise = if_squared + 2 * round.trace;
    // CP2K takes what would have been best in this round, so its choice comes one round late.
    squares = it.as_cp2k() ? std::abs(if_squared) <= std::abs(otherwise)
                           : (squares ? if_squared : otherwise) > 0;
    low = round.apply(low);
    high = round.apply(high);
    rounds.push_back(round);
    // The residual is not relative, so a large matrix's noise may never fall below the filter.
    // CP2K then takes the last round's result.
    const bool used_up = rounds.size() == Iteration::kMostRounds && it.is_near();
    done =
        std::abs(if_squared) < 0.5 && (round.norm < it.tolerance() || it.has_stalled() || used_up);
  }
  if (!it.as_cp2k()) require_gap(it, before_rounds(0.75, rounds) - before_rounds(0.25, rounds));
  it.report().chemical_potential = scale.to_energy(before_rounds(0.5, rounds));
  estimate_gap(rounds, scale, gap);
  return x;
}

}  // namespace smmforge::solvers
