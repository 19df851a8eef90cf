// Numbers that carry their first derivatives, so that a formula is written only for its value.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::functional {

template <int Variables>
struct Dual {
  double value;
  double slope[Variables];

  static SMMFORGE_INLINE Dual variable(double at, int number) {
    Dual made{at, {}};
    made.slope[number] = 1;
    return made;
  }

  // A function of this number, from its value and its derivative here.
  SMMFORGE_INLINE Dual chained(double result, double derivative) const {
    Dual made{result, {}};
    SMMFORGE_UNROLL
    for (int i = 0; i < Variables; ++i) made.slope[i] = derivative * slope[i];
    return made;
  }

  SMMFORGE_INLINE Dual chained(const Dual& other, double result, double by_this,
                               double by_other) const {
    Dual made = chained(result, by_this);
    SMMFORGE_UNROLL
    for (int i = 0; i < Variables; ++i) made.slope[i] += by_other * other.slope[i];
    return made;
  }

  friend SMMFORGE_INLINE Dual operator+(Dual x, Dual y) {
    return x.chained(y, x.value + y.value, 1, 1);
  }
  friend SMMFORGE_INLINE Dual operator-(Dual x, Dual y) {
    return x.chained(y, x.value - y.value, 1, -1);
  }
  friend SMMFORGE_INLINE Dual operator*(Dual x, Dual y) {
    return x.chained(y, x.value * y.value, y.value, x.value);
  }
  friend SMMFORGE_INLINE Dual operator/(Dual x, Dual y) { return x * (1 / y); }
  friend SMMFORGE_INLINE Dual operator+(double x, Dual y) { return y.chained(x + y.value, 1); }
  friend SMMFORGE_INLINE Dual operator-(double x, Dual y) { return y.chained(x - y.value, -1); }
  friend SMMFORGE_INLINE Dual operator*(double x, Dual y) { return y.chained(x * y.value, x); }

  friend SMMFORGE_INLINE Dual operator/(double x, Dual y) {
    const double inverse = 1 / y.value;
    return y.chained(x * inverse, -x * inverse * inverse);
  }

  // The derivatives stay as they are, so those of a formula are its own at the clamped value.
  friend SMMFORGE_INLINE Dual at_least(Dual x, double least) {
    return x.chained(x.value < least ? least : x.value, 1);
  }
  friend SMMFORGE_INLINE Dual at_most(Dual x, double most) {
    return x.chained(x.value > most ? most : x.value, 1);
  }

  friend SMMFORGE_INLINE Dual squared(Dual x) { return x.chained(x.value * x.value, 2 * x.value); }

  friend SMMFORGE_INLINE Dual square_root(Dual x) {
    const double root = SMMFORGE_MATH(sqrt)(x.value);
    return x.chained(root, 0.5 / root);
  }

  friend SMMFORGE_INLINE Dual cube_root(Dual x) {
    const double root = SMMFORGE_MATH(cbrt)(x.value);
    return x.chained(root, root / (3 * x.value));
  }

  // Unlike x times its cube root, this has a derivative at 0.
  friend SMMFORGE_INLINE Dual to_four_thirds(Dual x) {
    const double root = SMMFORGE_MATH(cbrt)(x.value);
    return x.chained(x.value * root, 4.0 / 3 * root);
  }

  friend SMMFORGE_INLINE Dual exponential(Dual x) {
    const double power = SMMFORGE_MATH(exp)(x.value);
    return x.chained(power, power);
  }

  friend SMMFORGE_INLINE Dual exponential_less_one(Dual x) {
    return x.chained(SMMFORGE_MATH(expm1)(x.value), SMMFORGE_MATH(exp)(x.value));
  }

  friend SMMFORGE_INLINE Dual log_of_one_plus(Dual x) {
    return x.chained(SMMFORGE_MATH(log1p)(x.value), 1 / (1 + x.value));
  }

  friend SMMFORGE_INLINE Dual inverse_sinh(Dual x) {
    return x.chained(SMMFORGE_MATH(asinh)(x.value), 1 / SMMFORGE_MATH(sqrt)(1 + x.value * x.value));
  }
};

}  // namespace smmforge::kernel::functional
