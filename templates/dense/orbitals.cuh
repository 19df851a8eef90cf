// The elementwise step in the gradient of the orbital transformation; see
// runtime/solvers/orbital_transformation.hpp.
#pragma once

#include "dense/view.cuh"

namespace smmforge::kernel::dense {

SMMFORGE_INLINE double sinc(double x) { return x == 0 ? 1 : SMMFORGE_MATH(sin)(x) / x; }

// Returns (sinc x - sinc y) / (x^2 - y^2) for x, y >= 0. That form cancels where the two are small
// or near each other, so those cases have their own.
SMMFORGE_INLINE double sinc_slope(double x, double y) {
  if (x < 0.5 && y < 0.5) {
    double sum = 0;
    double coefficient = 1;  // (-1)^m / (2m + 1)!
    double slope = 0;        // (x^2m - y^2m) / (x^2 - y^2)
    double power = 1;        // y^(2m - 2)
    for (int m = 1; m <= 10; ++m) {
      coefficient /= -2.0 * m * (2 * m + 1);
      slope = slope * x * x + power;
      power *= y * y;
      sum += coefficient * slope;
    }
    return sum;
  }
  if (magnitude(x - y) >= 0.1) return (sinc(x) - sinc(y)) / ((x - y) * (x + y));
  const double mean = (x + y) / 2;
  const double gap = (x - y) / 2;
  return (sinc(gap) * SMMFORGE_MATH(cos)(mean) - sinc(mean) * SMMFORGE_MATH(cos)(gap)) /
         (2 * x * y);
}

// Returns (cos x - cos y) / (x^2 - y^2).
SMMFORGE_INLINE double cosine_slope(double x, double y) {
  return -0.5 * sinc((x - y) / 2) * sinc((x + y) / 2);
}

// a = a * sinc_slope + b * cosine_slope, each taken between the angles of the row and the column.
struct WeighAngles {
  static constexpr const char* kName = "weigh_angles";
  Strips strips;
  View a;
  View b;
  const double* angles;

  template <class T>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    strips.each(item, lanes, [&](int row, int col) {
      const double x = angles[row];
      const double y = angles[col];
      a.set(row, col,
            {a.get(row, col).re * sinc_slope(x, y) + b.get(row, col).re * cosine_slope(x, y), 0});
    });
  }
};

}  // namespace smmforge::kernel::dense
