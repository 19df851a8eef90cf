// The Fermi operator expansion in Chebyshev's polynomials (Goedecker and Colombo, Phys. Rev. Lett.
// 73, 1994). In H itself its degree would grow as the spectrum's width over kT. So rounds of TRS4
// first magnify the energies near the level, each by about 1.5, and press the others against 0 and
// 1. They stop while the step is still much wider than kT, as in the truncated purification of
// Mniszewski et al. (J. Chem. Theory Comput. 15, 2019). The rounds are a known rising function, so
// the occupation is a smooth function of their result, and a series of a few hundred terms gives it
// at any temperature. The traces of the polynomials give the count and the entropy for every level
// nearby, with no further product.
#include "runtime/solvers/fermi.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>

#include "runtime/solvers/chebyshev.hpp"

namespace smmforge::solvers {
namespace {

class Expansion {
 public:
  Expansion(Control& it, const Hamiltonians& ks, const Filling& filling)
      : it_(it),
        ks_(ks),
        filling_(filling),
        kt_(filling.temperature),
        accuracy_(std::max(it.goal() / 16, 16 * DBL_EPSILON)),
        reach_(-std::log(accuracy_) * kt_),
        low_(ks.scale().lower - 2 * reach_),
        high_(ks.scale().upper + 2 * reach_) {}

  // Each attempt that misses the level narrows the range in which it must lie.
  std::optional<Occupied> run() {
    constexpr int kMostAttempts = 100;
    std::optional<double> centre = filling_.level;
    for (int attempts = 0; attempts < kMostAttempts; ++attempts) {
      const Outcome outcome = attempt(centre);
      if (!outcome.next) return outcome.found;
      centre = outcome.next;
    }
    return std::nullopt;
  }

 private:
  // The rounds stop once the energies that go to [0.1, 0.9] span this many times the reach. With a
  // narrower window the series would converge slowly at its ends.
  static constexpr double kWindow = 1.8;

  struct Outcome {
    std::optional<Occupied> found = {};
    std::optional<double> next = {};  // the centre of another attempt, if one may succeed
  };

  using Series = std::vector<double>;

  double count_noise() const { return it_.noise() * ks_.states(); }

  Outcome missed(double level, bool is_too_low) {
    is_too_low ? low_ = std::max(low_, level) : high_ = std::min(high_, level);
    const double step = std::min(std::ldexp(reach_ / 4, misses_++), (high_ - low_) / 2);
    return {.next = is_too_low ? low_ + step : high_ - step};
  }

  // Without a centre, the rounds keep the count right, which brings their step near the level.
  Outcome attempt(std::optional<double> centre) {
    powers_.clear();
    choose_scale(centre);
    const double span = scale_.upper - scale_.lower;
    std::optional<Purifier> purifier(std::in_place, it_, ks_.reversed(it_, scale_));
    gap_ = {};
    for (;;) {
      const double window = purifier->origin(0.9) - purifier->origin(0.1);
      if (window * span <= kWindow * reach_) break;
      if (window < it_.noise() || !purifier->measure()) return {};
      const double miscount = std::abs(purifier->count() - filling_.occupied);
      const bool is_whole = purifier->residual() < Purifier::kBasin &&
                            (centre || miscount <= purifier->doubt() + count_noise());
      if (is_whole) {
        note_gap(*purifier);
        const double level = centre.value_or((gap_.first + gap_.second) / 2);
        if (clearance(level) >= reach_) return as_projectors(*purifier, level);
      }
      if (centre) {
        const double x = purifier->image(scale_.to_x(*centre));
        purifier->advance(resetting_gamma(0.5 - x * x * x * (4 - 3 * x), std::pow(x * (1 - x), 2)));
      } else {
        purifier->advance(is_whole ? kMcWeeny : purifier->gamma_for_count(filling_.occupied));
      }
    }
    const double level = centre.value_or(scale_.to_energy(purifier->origin(0.5)));
    place_nodes(*purifier);
    const Ensemble xs = purifier->matrices();
    gammas_ = purifier->gammas();
    purifier.reset();
    return as_series(xs, level, centre.has_value());
  }

  // The rounds have no slope at the ends of [0, 1], so the occupation must be constant there.
  void choose_scale(std::optional<double> centre) {
    scale_ = ks_.scale();
    const double least_margin = std::min(kt_, 1.0);
    scale_ = {scale_.lower - least_margin, scale_.upper + least_margin};
    if (0.8 * (scale_.upper - scale_.lower) <= kWindow * reach_) return;
    scale_ = {std::min(scale_.lower, centre.value_or(scale_.lower)) - 1.5 * reach_,
              std::max(scale_.upper, centre.value_or(scale_.upper)) + 1.5 * reach_};
  }

  void note_gap(const Purifier& purifier) {
    const auto [low, high] = purifier.gap();
    const std::pair seen(scale_.to_energy(high), scale_.to_energy(low));
    const bool overlaps =
        gap_.first < gap_.second && seen.first < gap_.second && gap_.first < seen.second;
    gap_ = overlaps
               ? std::pair(std::min(seen.first, gap_.first), std::max(seen.second, gap_.second))
               : seen;
  }

  // No state is known to be nearer to the level than this.
  double clearance(double level) const {
    return std::max(std::min(level - gap_.first, gap_.second - level), 0.0);
  }

  double dropped_at(double level) const {
    return ks_.dropped * fermi_dirac((ks_.spectrum.upper - level) / kt_);
  }

  // In so wide a gap the temperature changes nothing, and the purification can go on to its end.
  Outcome as_projectors(Purifier& purifier, double level) {
    ResidualBound bound(Purifier::kBasin);
    for (;;) {
      const double measured = purifier.residual();
      purifier.advance(kMcWeeny);
      if (bound.after_round(measured, mcweeny_residual) < 4 * it_.goal()) break;
      if (!purifier.measure()) return {};
      note_gap(purifier);
    }
    const double count = whole_states(it_, purifier.matrices()) - dropped_at(level);
    if (!filling_.level) {
      if (!filling_.is_met_by(count)) {
        const bool is_too_low = count < filling_.occupied;
        return missed(is_too_low ? gap_.second - reach_ : gap_.first + reach_, is_too_low);
      }
      level = (gap_.first + gap_.second) / 2;
    }
    return {Occupied{purifier.matrices(), {level, 2 * clearance(level), count}}};
  }

  void place_nodes(const Purifier& purifier) {
    const int intervals =
        static_cast<int>(std::bit_ceil<unsigned>(1.75 * std::pow(reach_ / kt_, 2)));
    energies_.assign(intervals + 1, scale_.lower);
    for (int j = 1; j <= intervals; ++j)
      energies_[j] = scale_.to_energy(purifier.origin(chebyshev_node(j, intervals)));
    // The rounding of those energies goes into each coefficient.
    blur_ = DBL_EPSILON * std::max(0.5, std::max(-scale_.lower, scale_.upper) / (64 * kt_));
    most_degree_ = intervals / 2;
  }

  Series whole_series(double (*function)(double), double level) const {
    std::vector<double> values = energies_;
    for (double& value : values) value = function((value - level) / kt_);
    return chebyshev_series(values);
  }

  // Returns nothing for a level that is too far from the step.
  std::optional<Series> occupations(double level) const {
    const Series whole = whole_series(fermi_dirac, level);
    const int degree = degree_for(whole, accuracy_, blur_);
    if (degree > most_degree_) return std::nullopt;
    return truncated(whole, degree);
  }

  double trace_of(const Series& series) {
    double trace = 0;
    for (size_t i = 0; i < powers_.size(); ++i)
      trace += ks_.matrices[i].weight * powers_[i].trace_of(series);
    return trace;
  }

  std::optional<double> excess_at(double level) {
    const std::optional<Series> series = occupations(level);
    if (!series) return std::nullopt;
    return trace_of(*series) - dropped_at(level) - filling_.occupied;
  }

  // Rounds that keep the count may have pressed the energies near the level together on their way.
  // That would amplify the noise more than the temperature does.
  bool was_never_compressed(double level) const {
    const double x = scale_.to_x(level);
    const double step = scale_.to_x(level - kt_) - x;
    for (size_t rounds = 1; rounds <= gammas_.size(); ++rounds) {
      const std::span so_far(gammas_.data(), rounds);
      if (purification_rounds(x + step, so_far) - purification_rounds(x, so_far) < step / 2)
        return false;
    }
    return true;
  }

  double series_error() const { return accuracy_ + 16 * blur_; }

  Outcome as_series(const Ensemble& xs, double level, bool is_centred) {
    const std::optional<Series> first = occupations(level);
    if (!first) return is_centred ? Outcome{} : Outcome{.next = level};
    // A level that needs a much higher degree is so far from the step that noise would grow.
    most_degree_ = std::min<int>(most_degree_, 2 * std::ssize(*first));
    const auto finished = [&](double at) {
      return is_centred || was_never_compressed(at) ? summed(at) : Outcome{.next = at};
    };
    // The products that a filter skips add up in the count, whose error may all go to one state.
    double block_rows = 0;
    for (const Weighted& x : xs) block_rows += static_cast<double>(x.matrix.row_sizes().size());
    const FinerFilter finer(it_, std::min(1. / 8, 30 / block_rows));
    for (const Weighted& x : xs) powers_.emplace_back(it_, x.matrix, std::ssize(*first));
    if (filling_.level) return summed(level);

    const double at_centre = excess_at(level).value_or(0);
    const double step = at_centre < 0 ? kt_ : -kt_;
    double near = level;
    double at_near = at_centre;
    while (low_ <= near && near <= high_) {
      const std::optional<double> further = excess_at(near + step);
      if (!further) break;
      if (*further * step >= 0) {
        return finished(bisected(std::min(near, near + step), std::max(near, near + step),
                                 [&](double trial) { return excess_at(trial).value_or(0) < 0; }));
      }
      near += step;
      at_near = *further;
    }
    // In a gap, noise may keep the count just short of its goal at every level.
    const double slack = 8 * count_noise() + series_error() * ks_.states();
    if (std::abs(at_near) <= slack) return finished(std::abs(at_centre) <= slack ? level : near);
    return missed(near, step > 0);
  }

  Outcome summed(double level) {
    const std::optional<Series> series = occupations(level);
    if (!series) return {};
    const Series entropies = whole_series(mixing_entropy, level);
    const int degree =
        std::min<int>(degree_for(entropies, accuracy_, blur_), 1.25 * series->size());
    const double entropy = trace_of(truncated(entropies, degree)) -
                           ks_.dropped * mixing_entropy((ks_.spectrum.upper - level) / kt_);
    Occupied found{.occupation = {.level = level,
                                  .softness = std::max(4 * kt_, 2 * clearance(level)),
                                  .count = -dropped_at(level),
                                  .entropy = std::max(entropy, 0.0)},
                   .error = series_error() + 8 * it_.filter()};
    for (size_t i = 0; i < powers_.size(); ++i) {
      const Matrix x = ChebyshevMatrices(std::move(powers_[i])).sum_of(*series);
      found.occupation.count += ks_.matrices[i].weight * it_.trace(x);
      found.matrices.push_back({x, ks_.matrices[i].weight});
    }
    if (!filling_.level)
      found.error += std::abs(found.occupation.count - filling_.occupied) / ks_.states();
    return {found};
  }

  Control& it_;
  const Hamiltonians& ks_;
  Filling filling_;
  double kt_;
  double accuracy_;
  double reach_;  // a state that is this far from the level is full or empty, to that accuracy
  double low_;    // the level lies between these
  double high_;
  int misses_ = 0;

  // These are of the present attempt.
  EnergyScale scale_{};
  std::pair<double, double> gap_;  // no state lies between these energies
  std::vector<double> energies_;   // that the rounds take to the nodes of the series
  std::vector<double> gammas_;
  double blur_ = 0;
  int most_degree_ = 0;
  std::vector<ChebyshevMatrices> powers_;
};

}  // namespace

double Hamiltonians::states() const {
  double count = -dropped;
  for (const auto& [k, weight] : matrices) count += weight * static_cast<double>(k.rows());
  return count;
}

Ensemble Hamiltonians::reversed(const Iteration& it, const EnergyScale& scale) const {
  Ensemble xs = matrices;
  for (Weighted& x : xs) x.matrix = scale.to_x(it, x.matrix);
  return xs;
}

EnergyScale Hamiltonians::scale() const {
  const double margin = std::max(spectrum.tolerance, (spectrum.upper - spectrum.lower) / 100);
  return {spectrum.lower - margin, spectrum.upper + margin};
}

std::optional<Occupied> fermi_expansion(Control& it, const Hamiltonians& ks,
                                        const Filling& filling) {
  return Expansion(it, ks, filling).run();
}

}  // namespace smmforge::solvers
