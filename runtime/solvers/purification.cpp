#include "runtime/solvers/purification.hpp"

#include <array>

#include "runtime/solvers/sign.hpp"

namespace smmforge::solvers {
namespace {

double least_weight(const Ensemble& xs) {
  return std::ranges::min(xs, {}, &Weighted::weight).weight;
}

// TRS4, or trace correction of order 2 (Niklasson, 2002), which takes X^2 or 2X - X^2 to move the
// trace towards its goal. Near the end the traces are mostly noise. So once all eigenvalues are
// near 0 or 1 and the right number is near 1, both methods go on with McWeeny's polynomial.
std::optional<Projectors> purified(Control& it, Ensemble xs, double occupied, Method method) {
  const double one_state = least_weight(xs);
  Purifier purifier(it, std::move(xs));
  ResidualBound bound(Purifier::kBasin);
  double low = 1;
  double high = 0;
  for (bool counted = false; purifier.measure();) {
    const double measured = purifier.residual();
    const double miscount = std::abs(purifier.count() - occupied) + purifier.doubt();
    counted = counted || (measured < Purifier::kBasin && miscount < 0.75 * one_state);

    double gamma = kMcWeeny;
    if (counted) {
      const auto [below, above] = purifier.gap();
      low = std::min(low, below);
      high = std::max(high, above);
    } else if (purifier.origin(0.75) - purifier.origin(0.25) < it.noise()) {
      break;  // the polynomials make a step that is so steep that noise decides what it parts
    } else if (method == Method::kTc2) {
      double trace = 0;
      for (const auto& [x, weight] : purifier.matrices()) trace += weight * it.trace(x);
      gamma = trace > occupied ? -1 : kMostGamma + 1;
    } else {
      gamma = purifier.gamma_for_count(occupied);
    }
    purifier.advance(gamma);
    if (counted && bound.after_round(measured, mcweeny_residual) < 4 * it.goal())
      return Projectors{purifier.matrices(), low, high};
  }
  return std::nullopt;
}

// `is_enough` sees each iterate of each sign, and may end the search.
std::optional<Projectors> by_signs(Control& it, const Ensemble& xs, double level,
                                   const std::function<bool(const Matrix&)>& is_enough) {
  const double radius = std::max(level, 1 - level);
  Ensemble made;
  double distance = HUGE_VAL;
  for (const auto& [x, weight] : xs) {
    const auto signs = sign_iteration(it, it.sum({{1 / radius, x}}, -level / radius), 3, is_enough);
    if (!signs) return std::nullopt;
    distance = std::min(distance, signs->distance * radius);
    made.push_back({it.sum({{0.5, signs->matrix}}, 0.5), weight});
  }
  return Projectors{made, level - distance, level + distance};
}

// Bisects for a level with `occupied` eigenvalues above it, which the sign counts.
class Bisection {
 public:
  Bisection(Control& it, Ensemble xs, double occupied)
      : it_(it), xs_(std::move(xs)), occupied_(occupied) {}

  std::optional<Projectors> run(double gap_wanted) {
    // They are off centre, since model Hamiltonians like to have an eigenvalue in the very middle.
    // The later ones serve where a level has hit an eigenvalue.
    constexpr std::array kSplits{0.4931, 0.2713, 0.7477};
    for (size_t misses = 0; misses < kSplits.size() && high_ - low_ > it_.gap_needed(1);) {
      const double width = high_ - low_;
      std::optional<Projectors> found = at(low_ + kSplits.at(misses) * width);
      if (found) return widened(*found, 1.25 * gap_wanted);
      misses = high_ - low_ < width ? 0 : misses + 1;
    }
    return std::nullopt;
  }

 private:
  // The projectors, if the level is in the gap. A level that is on one side of it narrows the
  // search.
  std::optional<Projectors> at(double level) {
    // An eigenvalue x is within 1 - x^2 of its sign, so a wrong count of a single matrix shows long
    // before the end.
    const auto is_wrong = [&](const Matrix& signs) {
      if (xs_.size() > 1) return false;
      const auto rows = static_cast<double>(signs.rows());
      const double excess = (it_.trace(signs) + rows) / 2 - occupied_ / xs_.front().weight;
      const double doubt = std::abs(rows - std::pow(it_.norm(signs), 2)) / 2;
      if (!(std::abs(excess) > doubt + 0.5)) return false;
      (excess > 0 ? low_ : high_) = level;
      return true;
    };
    std::optional<Projectors> found = by_signs(it_, xs_, level, is_wrong);
    if (!found) return std::nullopt;
    const double count = whole_states(it_, found->matrices);
    if (Filling{occupied_}.is_met_by(count)) return found;
    (count > occupied_ ? low_ : high_) = level;
    return std::nullopt;
  }

  // A level near one end of the gap shows little of it, so this tries a level further to each side.
  Projectors widened(Projectors found, double gap_wanted) {
    for (const double level : {found.low + gap_wanted, found.high - gap_wanted}) {
      if (found.high - found.low >= gap_wanted || level <= low_ || level >= high_) continue;
      if (const std::optional<Projectors> other = at(level)) {
        found = {other->matrices, std::min(found.low, other->low),
                 std::max(found.high, other->high)};
      }
    }
    return found;
  }

  Control& it_;
  Ensemble xs_;
  double occupied_;
  double low_ = 0;
  double high_ = 1;
};

}  // namespace

bool Purifier::measure() {
  if (gammas_.size() == kMostRounds) return false;
  squares_.clear();
  residual_ = count_ = trace_g_ = 0;
  for (const auto& [x, weight] : xs_) {
    const Matrix& q = squares_.emplace_back(it_.product(x, x, {.symmetry = x.symmetry()}));
    const Matrix residual = it_.sum({{1, x}, {-1, q}});
    const double radius = it_.radius(residual);
    residual_ = std::isnan(radius) ? HUGE_VAL : std::max(residual_, radius);
    trace_g_ += weight * std::pow(it_.norm(residual), 2);
    count_ += weight * (3 * std::pow(it_.norm(x), 2) - 2 * it_.dot(q, x));
  }
  return it_.note(residual_);
}

void Purifier::advance(double gamma) {
  gammas_.push_back(gamma);
  constexpr double kSmallResidual = 0.01;
  const bool is_late = residual_ < kSmallResidual && gamma >= 0 && gamma <= kMostGamma;
  const auto round = is_late ? late_purification_round : purification_round;
  for (size_t i = 0; i < xs_.size(); ++i)
    xs_[i].matrix = round(it_, std::move(xs_[i].matrix), squares_[i], gamma);
  squares_.clear();
}

// F = (3X^2 - 2X^3) - 3G.
double Purifier::gamma_for_count(double occupied) const {
  return resetting_gamma(occupied - (count_ - 3 * trace_g_), trace_g_);
}

std::pair<double, double> Purifier::gap() const {
  const double edge = (1 - std::sqrt(1 - 4 * std::min(residual_ + 30 * it_.noise(), kBasin))) / 2;
  return {origin(edge), origin(1 - edge)};
}

double Purifier::origin(double x) const {
  return preimage(x, [&](double value) { return image(value); });
}

double whole_states(const Iteration& it, const Ensemble& projectors) {
  double count = 0;
  for (const auto& [x, weight] : projectors) count += weight * std::round(it.trace(x));
  return count;
}

std::optional<Projectors> projectors(Control& it, Ensemble xs, double occupied, Method method,
                                     double gap_wanted) {
  if (method == Method::kSign) return Bisection(it, std::move(xs), occupied).run(gap_wanted);
  std::optional<Projectors> found = purified(it, std::move(xs), occupied, method);
  // With unequal weights, a count that ends within a state may be near one that does not.
  if (found && !Filling{occupied}.is_met_by(whole_states(it, found->matrices))) return std::nullopt;
  return found;
}

std::optional<Projectors> projectors_above(Control& it, const Ensemble& xs, double level) {
  return by_signs(it, xs, level, {});
}

}  // namespace smmforge::solvers
