// The library's control of errors. A solver works on inputs that are scaled to about 1, stops by a
// bound on its worst eigenvalue, and measures the error of its result. If that is more than the
// caller's filter allows, it tries again with a finer one. See docs/solvers.md.
#pragma once

#include <cmath>
#include <string>

#include "runtime/solvers/recurrences.hpp"

namespace smmforge::solvers {

// One of the caller's matrices is `matrix` times 2^exponent.
struct Scaled {
  Matrix matrix;
  int exponent;
  double skew = 0;  // of the scaled matrix, before its self-adjoint part was taken
};

// The error of one attempt at a result.
struct Inaccuracy {
  double total = HUGE_VAL;  // infinite if there is no result
  double rounding = 0;      // the part that no finer filter would remove
};

// What an iteration knows about the norm of its residual. Within the basin, each round shrinks the
// norm by a known rule. The bound follows that rule even where noise keeps the measured norm from
// falling, so the iteration always ends.
class ResidualBound {
 public:
  explicit ResidualBound(double basin) : basin_(basin) {}

  // Takes a round's measured norm and the rule. Returns the bound for the end of that round.
  template <class Rule>
  double after_round(double measured, const Rule& rule) {
    const double before = std::min(bound_, measured);
    return bound_ = before < basin_ ? rule(before) : HUGE_VAL;
  }

 private:
  double basin_;
  double bound_ = HUGE_VAL;
};

class Control : public Iteration {
 public:
  // A result with a larger error is refused, unless the caller's filter is itself that coarse.
  static constexpr double kWorstError = 1e-3;

  Control(const char* method, const Matrix& input, const Options& options);

  // The largest element becomes about 1, and the exponent is even. It refuses a NaN or an infinity.
  Scaled scaled(const Matrix& m) const;
  // This also takes the self-adjoint part, and refuses a matrix that is far from that.
  Scaled scaled_self_adjoint(const Matrix& m, const char* name) const;
  // Refuses an input whose skew would matter, once the problem has amplified it.
  void require_small_skew(const Scaled& input, const char* name, double amplification) const;
  // A result in the caller's units. It refuses one that the type cannot hold.
  Matrix unscaled(const Matrix& m, int exponent) const;

  // The eigenvalues of a self-adjoint matrix reach these ends, and pass them by less than the
  // tolerance.
  Spectrum spectrum(const Matrix& m) const;
  // The same for S, which is refused if it is plainly not positive definite.
  Spectrum definite_spectrum(const Scaled& s) const;
  // Whether the least eigenvalue of S stands out from the noise. If not, the noise may have made a
  // singular S definite.
  bool resolves(double condition) const;
  // An estimate from below, within a few percent.
  double greatest_eigenvalue(const Matrix& m) const;

  // a b + shift I, with a far smaller rounding error than a plain product has where large terms
  // cancel. It costs three products.
  Matrix precise_product(const Matrix& a, const Matrix& b, double shift = 0);

  // Counts a round whose residual has this norm. Returns false if the iteration has diverged.
  bool note(double residual);
  // The rounds in which eigenvalues that grow by `growth` come from the precision to their limit.
  int most_rounds(double growth) const;

  // What a residual, which should be 0, says about the relative error of a result's elements. That
  // is more than its largest element if many small ones add up.
  double error_from(const Matrix& residual) const;

  Type type() const { return type_; }
  double wanted() const { return options().filter.threshold; }
  double allowed_error() const;
  double worst_error() const { return std::max(allowed_error(), kWorstError); }
  double noise() const { return filter() + precision(); }

  // An iteration stops once its residual is below this.
  double goal() const { return goal_; }
  void divide_goal(double amplification) { goal_ = std::max(goal_ / amplification, precision()); }

  // The error that the filter leaves in a projector, where the eigenvalues on its two sides are
  // this share of the spectrum's width apart.
  double error_across(double gap) const;
  // The least such share for which that error, and that of rounding, are allowed.
  double gap_needed(double amplification) const;
  // The first filter of an iteration that parts eigenvalues, whose gap is not known yet.
  double filter_for_gap() const;

  // The caller's filter, made finer for a problem that amplifies errors by more than a mild one.
  double filter_for(double amplification) const;

  // Calls `attempt` with finer and finer filters, from `first` on, until its error is allowed or
  // no filter would help. Returns whether the last attempt's result may be handed out.
  bool solve(double first, const std::function<Inaccuracy()>& attempt);

  // Each names the cause, and the type that may do.
  [[noreturn]] void refuse_for(const std::string& cause) const;
  [[noreturn]] void refuse_condition(double condition, double error) const;

 private:
  double finest_filter() const { return std::min(wanted(), precision() / 16); }

  Type type_;
  double goal_;
};

// Sets another filter for as long as it lives.
class FinerFilter {
 public:
  FinerFilter(Iteration& it, double factor) : it_(it), before_(it.filter()) {
    it.set_filter(before_ * factor);
  }
  FinerFilter(const FinerFilter&) = delete;
  ~FinerFilter() { it_.set_filter(before_); }

 private:
  Iteration& it_;
  double before_;
};

// How a self-adjoint function of `input` is stored: as one triangle if the input is.
Symmetry result_storage(const Matrix& input);

// The x in [0, 1] at which a rising function reaches `level`.
template <class Function>
double preimage(double level, const Function& function) {
  double low = 0;
  double high = 1;
  for (int halving = 0; halving < 80; ++halving) {
    const double middle = (low + high) / 2;
    (function(middle) < level ? low : high) = middle;
  }
  return low;
}

}  // namespace smmforge::solvers
