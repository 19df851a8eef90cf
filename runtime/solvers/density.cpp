// Density matrices by iteration. For any Z with Z S Z* = I, each is Z* X Z, where X is the
// occupation as a function of K = Z H Z*. The energy-weighted matrix is Z* K X Z.
#include <utility>

#include "runtime/solvers/channel.hpp"
#include "runtime/solvers/fermi.hpp"

namespace smmforge::solvers {
namespace {

class Density {
 public:
  Density(Control& it, std::vector<Channel>& channels, const Filling& filling, Method method,
          bool energy_weighted)
      : it_(it),
        channels_(channels),
        filling_(filling),
        method_(method),
        energy_weighted_(energy_weighted) {}

  Filled solve() {
    double rows = 0;
    double block_rows = 0;
    const double lightest = std::ranges::min(channels_, {}, &Channel::weight).weight;
    for (const Channel& channel : channels_) {
      const Matrix& h = channel.h.matrix;
      rows = std::max(rows, static_cast<double>(h.rows()));
      block_rows += channel.weight / lightest * static_cast<double>(h.row_sizes().size());
      if (!channel.basis) continue;
      greatest_ = std::max(greatest_, channel.basis->greatest);
      it_.report().condition = std::max(it_.report().condition, channel.basis->condition);
    }
    if (rows * it_.precision() > 0.5)
      it_.refuse_for(text("{} cannot count the states of {} rows", name_of(it_.type()), rows));
    // The products that a filter skips add up in a trace, which must still count the states.
    coarsest_ = std::min(it_.filter_for(1), 0.05 / block_rows);
    // The level of a sign may be near one end of the gap, which then seems smaller than it is.
    const double for_gap = it_.filter_for_gap() / norm_z() / (method_ == Method::kSign ? 4 : 1);
    const double first = std::min({coarsest_, it_.filter_for(greatest_), for_gap});
    it_.divide_goal(greatest_);
    if (!it_.solve(first, [&] { return attempt(); })) {
      for (const Channel& channel : channels_) {
        if (channel.basis && !channel.basis->is_usable()) refuse_basis(it_, *channel.basis);
      }
      refuse_filling(it_, filling_, gap_, error_);
    }
    it_.report().error = error_;
    return std::move(filled_);
  }

 private:
  double norm_z() const { return std::sqrt(greatest_); }

  Inaccuracy attempt() {
    error_ = HUGE_VAL;
    gap_ = 0;
    filled_ = {.greatest = greatest_};
    std::optional<Hamiltonians> ks = orthonormal();
    if (!ks) return {};
    const EnergyScale scale = ks->scale();
    std::optional<Occupied> found = occupied(*ks);
    if (!found) return {};
    const Inaccuracy of_x = inaccuracy(*found, scale);

    error_ = 0;
    double rounding = 0;
    for (size_t i = 0; i < channels_.size(); ++i) {
      const Channel& channel = channels_[i];
      Matrix x = std::move(found->matrices[i].matrix);
      if (energy_weighted_) {
        Matrix kx = it_.product(ks->matrices[i].matrix, x);
        filled_.energy_weighted.push_back(in_callers_basis(channel, std::move(kx)));
      }
      Matrix p = in_callers_basis(channel, std::move(x));
      const double left_out = filter_result(p);
      // An error of X mixes occupied states with others, whose coefficients are as large as Z.
      const double size = std::max(it_.largest(p), 1.0);
      const double mixing = std::max(norm_z() / std::sqrt(size) / 2, 1.0);
      const double open = open_by_rounding(it_, filled_, size);
      error_ =
          std::max({error_, of_x.total * mixing + found->error * std::max(greatest_ / size, 1.0),
                    std::max(residual_of(channel, p), left_out) / size, open});
      rounding = std::max({rounding, of_x.rounding * mixing, open});
      filled_.densities.push_back(p);
    }
    // The last digits of H and S must not be able to close the gap.
    const double closing = it_.precision() * greatest_ * filled_.sensitivity;
    if (closing > 0.1) error_ = std::max(error_, closing);
    return {error_, rounding};
  }

  // Returns nothing if a basis cannot serve.
  std::optional<Hamiltonians> orthonormal() {
    Hamiltonians ks{.spectrum = {HUGE_VAL, -HUGE_VAL, 0}};
    noise_of_k_ = residual_ = 0;
    for (Channel& channel : channels_) {
      Matrix k = channel.h.matrix;
      if (!has_usable_basis(it_, channel)) return std::nullopt;
      if (channel.basis) {
        const FinerFilter finer(it_, kFinerForBasis);
        k = transformed(it_, *channel.basis, k);
        noise_of_k_ = std::max(noise_of_k_, it_.skew(k) / 2 + it_.filter());
        residual_ = std::max(residual_, channel.basis->residual);
        k = it_.self_adjoint_part(k, self_adjoint_storage(k));
      }
      const Spectrum own = it_.spectrum(k);
      ks.spectrum = {std::min(ks.spectrum.lower, own.lower), std::max(ks.spectrum.upper, own.upper),
                     std::max(ks.spectrum.tolerance, own.tolerance)};
      ks.dropped += channel.weight * static_cast<double>(channel.dropped());
      ks.matrices.push_back({k, channel.weight});
    }
    if (ks.dropped == 0) return ks;
    // The dropped functions have an energy of 0 so far, and are moved above all states.
    ks.spectrum.upper += (ks.spectrum.upper - ks.spectrum.lower) / 8 + ks.spectrum.tolerance;
    for (size_t i = 0; i < channels_.size(); ++i) {
      const std::optional<Basis>& basis = channels_[i].basis;
      Matrix& k = ks.matrices[i].matrix;
      if (basis && basis->dropped)
        k = it_.sum({{1, k}, {ks.spectrum.upper, basis->dropped->projector}});
    }
    return ks;
  }

  // Where every state is full, or every state is empty.
  std::optional<Occupied> all_alike(const Hamiltonians& ks) const {
    constexpr double kBeyondAnyDigit = 40;
    const double reach = kBeyondAnyDigit * filling_.temperature;
    const double below = ks.scale().lower - reach;
    const double above = ks.scale().upper + reach;
    const auto& level = filling_.level;
    const bool is_full = level ? *level > above : filling_.is_met_by(ks.states());
    if (!is_full && !(level ? *level < below : filling_.occupied == 0)) return std::nullopt;
    Occupied found{
        ks.matrices,
        {.level = level.value_or(is_full ? above : below), .count = is_full ? ks.states() : 0}};
    for (auto& [x, weight] : found.matrices) x = it_.identity(x, x.symmetry(), is_full ? 1 : 0);
    return found;
  }

  // It lets go of the Hamiltonians if nothing more needs them.
  std::optional<Occupied> occupied(Hamiltonians& ks) {
    if (std::optional<Occupied> found = all_alike(ks)) return found;
    if (filling_.temperature > 0) return fermi_expansion(it_, ks, filling_);
    const EnergyScale scale = ks.scale();
    if (!(ks.spectrum.upper - ks.spectrum.lower > 10 * rounding_of(scale))) return std::nullopt;
    Ensemble xs = ks.reversed(it_, scale);
    if (!energy_weighted_) ks.matrices.clear();
    std::optional<Projectors> found = filling_.level
                                          ? projectors_above(it_, xs, scale.to_x(*filling_.level))
                                          : projectors(it_, std::move(xs), filling_.occupied,
                                                       method_, it_.gap_needed(norm_z() / 2));
    if (!found) return std::nullopt;
    const double level = filling_.level.value_or(scale.to_energy((found->low + found->high) / 2));
    const double count =
        whole_states(it_, found->matrices) - (level > ks.spectrum.upper ? ks.dropped : 0);
    return Occupied{std::move(found->matrices),
                    {level, (found->high - found->low) * (scale.upper - scale.lower), count}};
  }

  double rounding_of(const EnergyScale& scale) const {
    return it_.precision() * std::max(-scale.lower, scale.upper);
  }

  Inaccuracy inaccuracy(const Occupied& found, const EnergyScale& scale) {
    filled_.occupation = found.occupation;
    const double softness = found.occupation.softness;
    gap_ = 1;
    if (softness == HUGE_VAL) return {residual_, 0};
    const double span = std::max(scale.upper - scale.lower, softness);
    const double energy =
        std::min(std::abs(found.occupation.level), std::max(-scale.lower, scale.upper));
    gap_ = softness / span;
    filled_.sensitivity = std::max(energy, 1.0) / softness;
    const double of_type = std::max(it_.precision(), rounding_of(scale) / span);
    // A projector feels only the errors that join its two sides, but a warm X feels all.
    const double share = filling_.temperature > 0 ? 1 : 0.25;
    const double of_basis = share * (noise_of_k_ + residual_ * energy) / span;
    return {it_.error_across(gap_) + (of_type + of_basis) / gap_ + residual_,
            of_type * norm_z() / gap_};
  }

  Matrix in_callers_basis(const Channel& channel, Matrix m) {
    if (channel.basis) {
      m = it_.product(m, channel.basis->z);
      m = it_.product(ops::adjoint(channel.basis->z), m, {.symmetry = self_adjoint_storage(m)});
    }
    return it_.self_adjoint_part(m, channel.storage);
  }

  // Returns the largest element that it drops.
  double filter_result(Matrix& p) const {
    if (coarsest_ == 0) return 0;
    const Matrix whole = std::exchange(p, ops::filtered(p, coarsest_));
    return it_.largest(it_.sum({{1, whole}, {-1, p}}));
  }

  // The largest element of P S P - P, where that should be 0 and S is known.
  double residual_of(const Channel& channel, const Matrix& p) {
    if (filling_.temperature > 0 || (channel.basis && !channel.s)) return 0;
    const Matrix ps = channel.s ? it_.product(p, channel.s->matrix) : p;
    const Matrix psp = it_.product(ps, p, {.symmetry = self_adjoint_storage(p)});
    const double most = it_.largest(it_.sum({{1, psp}, {-1, p}}));
    return std::isnan(most) ? HUGE_VAL : most;
  }

  Control& it_;
  std::vector<Channel>& channels_;
  Filling filling_;
  Method method_;
  bool energy_weighted_;
  double greatest_ = 1;  // of any inverse of S
  double coarsest_ = 0;  // the filter of the results

  // These are of the last attempt.
  Filled filled_;
  double noise_of_k_ = 0;
  double residual_ = 0;  // of the worst basis
  double error_ = 0;
  double gap_ = 0;  // the softness of the occupation, as a share of the spectrum's width
};

}  // namespace

Filled by_iteration(Control& it, std::vector<Channel>& channels, const Filling& filling,
                    Method method, bool energy_weighted) {
  return Density(it, channels, filling, method, energy_weighted).solve();
}

}  // namespace smmforge::solvers
