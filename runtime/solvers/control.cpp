#include "runtime/solvers/control.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "runtime/ops/matrix/scaling.hpp"

namespace smmforge::solvers {
namespace {

// A coarser filter or goal than this would leave no digits to check a result by.
constexpr double kCoarsest = 1e-3;

// A gap of fewer filters than this could have been opened by their noise.
constexpr double kFiltersInAGap = 125;

}  // namespace

Control::Control(const char* method, const Matrix& input, const Options& options)
    : Iteration(method, input, options),
      type_(input.type()),
      goal_(std::clamp(wanted(), precision(), kCoarsest)) {
  if (!(options.threshold >= 0) || std::isinf(options.threshold))
    refuse("{}: threshold is {}, but must be finite and not negative", method, options.threshold);
  // Without this, a large sparse matrix would fill up with numbers that change no digit.
  set_negligible(precision() * precision());
}

Scaled Control::scaled(const Matrix& m) const {
  const double most = largest(m);
  if (!std::isfinite(most)) refuse_not_finite();
  const int exponent = ops::even_exponent_near(most);
  return {ops::times_power_of_two(m, -exponent), exponent};
}

Scaled Control::scaled_self_adjoint(const Matrix& m, const char* name) const {
  Scaled made = scaled(m);
  made.skew = skew(made.matrix);
  if (made.skew > 100 * wanted() + std::sqrt(precision()))
    refuse_skew(name, std::ldexp(made.skew, made.exponent));
  if (made.skew > 0 || m.symmetry() != self_adjoint_storage(m))
    made.matrix = self_adjoint_part(made.matrix, self_adjoint_storage(m));
  return made;
}

void Control::require_small_skew(const Scaled& input, const char* name,
                                 double amplification) const {
  if (input.skew > 16 * precision() && input.skew * amplification > 10 * worst_error())
    refuse_skew(name, std::ldexp(input.skew, input.exponent));
}

Matrix Control::unscaled(const Matrix& m, int exponent) const {
  if (exponent == 0) return m;
  const double before = largest(m);
  Matrix result = ops::times_power_of_two(m, exponent);
  const double after = largest(result);
  const double least_normal = is_double(type_) ? DBL_MIN : FLT_MIN;
  if (before > 0 && !(std::isfinite(after) && after >= least_normal / 16)) {
    refuse("{}: the result has elements of 1e{:.0f}, which is outside the range of {}",
           report().method, std::log10(before) + exponent * std::log10(2), name_of(type_));
  }
  return result;
}

Spectrum Control::spectrum(const Matrix& m) const {
  if (options().spectrum) return options().spectrum(m);
  const auto lanczos = [&](int64_t steps) {
    return options().algebra->lanczos_bounds(m, 0, std::min(steps, 2 * m.rows()));
  };
  const auto rounding = [&](const ops::Bounds& ends) {
    return 8 * precision() * std::max(std::abs(ends.lower), std::abs(ends.upper));
  };
  // Gershgorin's discs are certain to hold the spectrum, and serve if they are not much wider.
  constexpr int kFewSteps = 24;
  ops::Bounds ends = lanczos(kFewSteps);
  const double half = (ends.upper - ends.lower) / 2;
  const double beyond = radius(sum({{1, m}}, -(ends.lower + half))) - half;
  if (beyond <= half / 20) return {ends.lower, ends.upper, std::max(beyond, 0.0) + rounding(ends)};
  // A small residual does not show that an end has been seen, but the number of steps does. The
  // chance to miss one by 1% of the width is under 2e-11 sqrt(rows) (Kuczynski and Wozniakowski,
  // SIAM J. Matrix Anal. Appl. 13, 1992).
  if (2 * m.rows() > kFewSteps) ends = lanczos(128);
  return {ends.lower, ends.upper, (ends.upper - ends.lower) / 100 + rounding(ends)};
}

Spectrum Control::definite_spectrum(const Scaled& s) const {
  Spectrum found = spectrum(s.matrix);
  // Nearer to 0 than this, Lanczos's own rounding may decide the sign. The iteration then tells.
  const double doubt = 1e4 * precision() * found.upper;
  if (!(found.lower > -doubt)) {
    refuse("{}: S is not positive definite: its eigenvalues go from {:.3g} to {:.3g}",
           report().method, std::ldexp(found.lower, s.exponent),
           std::ldexp(found.upper, s.exponent));
  }
  found.lower = std::max(found.lower, precision() * found.upper);
  return found;
}

bool Control::resolves(double condition) const {
  return condition * precision() < 0.25 && (condition * filter() < 0.05 || filter() <= precision());
}

double Control::greatest_eigenvalue(const Matrix& m) const {
  return options().algebra->lanczos_bounds(m, 1e-3 * largest(m), 24).upper;
}

// The leading bits of the two factors multiply and add up with no rounding at all (Ozaki, Ogita,
// Oishi and Rump, Numer. Algorithms 59, 2012).
Matrix Control::precise_product(const Matrix& a, const Matrix& b, double shift) {
  const int bits = -std::ilogb(precision()) / 2;
  const auto leading = [&](const Matrix& m, double size) {
    return ops::rounded_to_power_of_two(m, size == 0 ? 0 : std::ilogb(size) + 1 - bits);
  };
  const Matrix a_high = leading(a, norm(a, ops::Norm::kLargestRowSum));
  const Matrix b_high = leading(b, largest(b));
  const Matrix exact = sum({{1, product(a_high, b_high)}}, shift);
  const Matrix rest = product(a_high, sum({{1, b}, {-1, b_high}}));
  return sum({{1, exact}, {1, rest}, {1, product(sum({{1, a}, {-1, a_high}}), b)}});
}

bool Control::note(double residual) {
  if (!(residual < 1 / precision())) return false;
  count_round(residual);
  return true;
}

int Control::most_rounds(double growth) const {
  constexpr int kToFinish = 8;
  return static_cast<int>(-std::log(precision()) / std::log(growth)) + kToFinish;
}

double Control::error_from(const Matrix& residual) const {
  const double error = std::max(largest(residual), radius(residual) / 10);
  return std::isnan(error) ? HUGE_VAL : error;
}

double Control::allowed_error() const {
  return std::min({100 * wanted(), std::max(10 * wanted(), 2e-3), 10 * kCoarsest});
}

double Control::error_across(double gap) const {
  return std::max(filter() / (4 * gap), gap < kFiltersInAGap * filter() ? 2 * allowed_error() : 0);
}

double Control::gap_needed(double amplification) const {
  const double for_filter = filter() > 0 ? filter() / (4 * allowed_error()) : 0;
  return std::max(kFiltersInAGap * filter(),
                  std::max(amplification, 1.0) * (for_filter + precision() / worst_error()));
}

// It serves for any gap from 0.3% of the width on.
double Control::filter_for_gap() const { return std::min(wanted(), 0.003 / kFiltersInAGap); }

double Control::filter_for(double amplification) const {
  constexpr double kMild = 10;
  return std::max(std::min(wanted(), kCoarsest) / std::max(amplification / kMild, 1.0),
                  finest_filter());
}

bool Control::solve(double first, const std::function<Inaccuracy()>& attempt) {
  set_filter(std::max(first, finest_filter()));
  for (double before = HUGE_VAL;;) {
    const auto [error, rounding] = attempt();
    const bool is_usable = error <= worst_error();
    if (error <= allowed_error() || filter() <= finest_filter()) return is_usable;
    if (is_usable && (error <= 2 * rounding || error > before / 2)) return true;
    before = error;
    // A small error is in proportion to the filter. A large one only says that much is missing.
    const double factor = error < 0.05 ? allowed_error() / (8 * error) : std::min(filter(), 1e-4);
    set_filter(filter() * factor > precision() ? filter() * factor : finest_filter());
  }
}

void Control::refuse_for(const std::string& cause) const {
  const char* wider = is_complex(type_) ? "; c128 may do" : "; f64 may do";
  refuse("{}: {}{}", report().method, cause, is_double(type_) ? "" : wider);
}

void Control::refuse_condition(double condition, double error) const {
  if (!(error < 0.5)) {
    const double limit = 0.25 / precision();
    refuse_for(text("{}, or has a condition of {:.0e} or more, which is too large for {}",
                    kNotDefinite, std::isfinite(error) ? std::min(condition, limit) : limit,
                    name_of(type_)));
  }
  refuse_for(
      text("S has a condition of {:.0e}, which leaves an error of {:.0e} in {} with any filter",
           condition, error, name_of(type_)));
}

Symmetry result_storage(const Matrix& input) {
  if (input.symmetry() == Symmetry::kGeneral) return Symmetry::kGeneral;
  const bool is_right = !is_complex(input.type()) && input.symmetry() == Symmetry::kHermitian;
  return is_right ? input.symmetry() : self_adjoint_storage(input);
}

}  // namespace smmforge::solvers
