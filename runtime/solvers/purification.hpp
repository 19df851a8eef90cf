// Projectors on the eigenvectors of the greatest eigenvalues of X, which all lie in [0, 1]. There
// may be several X, whose states are counted together, each with its weight.
#pragma once

#include "runtime/solvers/control.hpp"
#include "runtime/solvers/occupation.hpp"

namespace smmforge::solvers {

struct Weighted {
  Matrix matrix;
  double weight;
};

using Ensemble = std::vector<Weighted>;

// The weighted count of the states that projectors hold.
double whole_states(const Iteration& it, const Ensemble& projectors);

struct Projectors {
  Ensemble matrices;
  // No eigenvalue of the first X lies between these, and the occupied ones lie above.
  double low;
  double high;
};

// Returns nothing if there is no gap that stands out from the noise. A method that can settle for a
// part of the gap looks for at least `gap_wanted`.
std::optional<Projectors> projectors(Control& it, Ensemble xs, double occupied, Method method,
                                     double gap_wanted);

// Projects on the eigenvalues above a level, by the sign. Returns nothing if one is too near it.
std::optional<Projectors> projectors_above(Control& it, const Ensemble& xs, double level);

// The rounds of a purification, and the polynomial that they have applied so far.
class Purifier {
 public:
  // Within the basin, all eigenvalues are within 0.2 of 0 or 1.
  static constexpr double kBasin = 0.2 - 0.2 * 0.2;
  static constexpr size_t kMostRounds = 250;

  Purifier(Control& it, Ensemble xs) : it_(it), xs_(std::move(xs)) {}

  // Begins a round, by squaring each X. Returns false if the iteration has diverged or is too long.
  bool measure();
  // Ends it with the polynomial of TRS4 for this gamma.
  void advance(double gamma);

  double residual() const { return residual_; }  // a bound on x - x^2
  // The count that McWeeny's polynomial would give. Within the basin, that differs from the number
  // of eigenvalues near 1 by at most doubt().
  double count() const { return count_; }
  double doubt() const { return 4.1 * trace_g_; }
  double gamma_for_count(double occupied) const;
  // Within the basin, no eigenvalue of the first X lies between these.
  std::pair<double, double> gap() const;

  // What has become of an eigenvalue of the first X, and the inverse of that.
  double image(double x) const { return purification_rounds(x, gammas_); }
  double origin(double x) const;

  const std::vector<double>& gammas() const { return gammas_; }
  const Ensemble& matrices() const { return xs_; }

 private:
  Control& it_;
  Ensemble xs_;
  std::vector<Matrix> squares_;
  std::vector<double> gammas_;
  double residual_ = 0;
  double count_ = 0;
  double trace_g_ = 0;
};

// A round of McWeeny's polynomial leaves at most this of a residual within the basin.
inline double mcweeny_residual(double r) { return r * r * (3 + 4 * r); }

}  // namespace smmforge::solvers
