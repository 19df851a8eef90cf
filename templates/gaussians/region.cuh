// The rule for which points a task touches. Indices here count from the task's anchor, and are not
// yet wrapped.
#pragma once

#include "gaussians/layout.cuh"

namespace smmforge::kernel::gaussians {

SMMFORGE_INLINE int floor_div(int x, int y) { return (x < 0 ? x - y + 1 : x) / y; }
SMMFORGE_INLINE int wrapped(int x, int period) { return x - floor_div(x, period) * period; }

// The indices of the box, on one axis, that a task's mask allows.
SMMFORGE_INLINE Range allowed(const Level& level, const Gaussian& gaussian, int axis) {
  const int bits = gaussian.mask >> 2 * axis;
  return {
      (bits & 1) != 0 ? level.border[axis] : 0,
      smaller(level.period[axis], level.sides[axis] - ((bits & 2) != 0 ? level.border[axis] : 0))};
}

// In a stepped ball the anchor's plane and the next one both count as the centre.
SMMFORGE_INLINE int steps_from_centre(int index) { return index > 0 ? index - 1 : -index; }

// The indices of a stepped ball that are within the root of `square`. Ties are inside.
SMMFORGE_INLINE Range within_steps(const Level& level, int axis, double square) {
  const double length = SMMFORGE_MATH(sqrt)(larger(square, 0.0));
  const int steps = static_cast<int>(1e-8 + length * level.inverse[axis][axis]);
  return {-steps, steps + 2};
}

SMMFORGE_INLINE Range indices_between(double low, double high) {
  return {static_cast<int>(SMMFORGE_MATH(ceil)(low)),
          static_cast<int>(SMMFORGE_MATH(floor)(high)) + 1};
}

// How many planes of an axis lie within a unit of length.
SMMFORGE_INLINE double plane_density(const Level& level, int axis) {
  double square = 0;
  for (const auto& row : level.inverse) square += row[axis] * row[axis];
  return SMMFORGE_MATH(sqrt)(square);
}

// No point outside this range is touched.
SMMFORGE_INLINE Range extent(const Level& level, const Gaussian& gaussian, int axis) {
  if (gaussian.is_stepped) return within_steps(level, axis, gaussian.radius * gaussian.radius);
  const double reach = gaussian.radius * plane_density(level, axis) + 1e-8;
  return indices_between(gaussian.fraction[axis] - reach, gaussian.fraction[axis] + reach);
}

// The points of one plane of z that a task touches, row by row.
class Disc {
 public:
  SMMFORGE_INLINE Disc(const Level& level, const Gaussian& gaussian, int z)
      : level_(level), gaussian_(gaussian), z_(z - gaussian.fraction[2]) {
    const Range planes = extent(level, gaussian, 2);
    const double height = gaussian.is_stepped ? steps_from_centre(z) * level.step[2][2] : 0;
    square_ = gaussian.radius * gaussian.radius - height * height;
    if (z < planes.begin || z >= planes.end) return;
    rows_ = gaussian.is_stepped ? within_steps(level, 1, square_) : extent(level, gaussian, 1);
  }

  SMMFORGE_INLINE Range rows() const { return rows_; }

  SMMFORGE_INLINE Range row(int y) const {
    if (y < rows_.begin || y >= rows_.end) return {0, 0};
    if (gaussian_.is_stepped) {
      const double width = steps_from_centre(y) * level_.step[1][1];
      return within_steps(level_, 0, square_ - width * width);
    }
    // The squared distance is a x^2 + 2 b x + c along the row.
    const double dy = y - gaussian_.fraction[1];
    const double a = level_.metric[0][0];
    const double b = level_.metric[0][1] * dy + level_.metric[0][2] * z_;
    const double discriminant = b * b - a * (level_.square(0, dy, z_) - square_);
    if (discriminant <= 0) return {0, 0};
    const double root = SMMFORGE_MATH(sqrt)(discriminant);
    const double per_a = 1 / a;
    return indices_between(gaussian_.fraction[0] - (b + root) * per_a,
                           gaussian_.fraction[0] - (b - root) * per_a);
  }

 private:
  const Level& level_;
  const Gaussian& gaussian_;
  double z_;
  double square_;
  Range rows_{0, 0};
};

// Returns false only if the task touches no point with indices from `low` to `high`. A few rounds
// of coordinate descent come near the box's closest point. Since the squared distance is convex,
// its tangent there is a lower bound over the box.
SMMFORGE_INLINE bool may_touch(const Level& level, const Gaussian& gaussian, const int (&low)[3],
                               const int (&high)[3]) {
  float metric[3][3];
  float from[3];
  float to[3];
  float at[3];
  SMMFORGE_UNROLL
  for (int c = 0; c < 3; ++c) {
    SMMFORGE_UNROLL
    for (int e = 0; e < 3; ++e) metric[c][e] = static_cast<float>(level.metric[c][e]);
    const auto fraction = static_cast<float>(gaussian.fraction[c]);
    from[c] = static_cast<float>(low[c]) - (gaussian.is_stepped ? 1 : fraction);
    to[c] = static_cast<float>(high[c]) - (gaussian.is_stepped ? 0 : fraction);
    at[c] = larger(from[c], smaller(0.0F, to[c]));
  }
  const auto slope = [&](int c) {
    return metric[c][0] * at[0] + metric[c][1] * at[1] + metric[c][2] * at[2];
  };
  for (int round = 0; round < (gaussian.is_stepped ? 0 : 4); ++round) {
    SMMFORGE_UNROLL
    for (int c = 0; c < 3; ++c)
      at[c] = larger(from[c], smaller(at[c] - slope(c) / metric[c][c], to[c]));
  }
  float bound = 0;
  float size = 0;  // It bounds the terms of that sum, and so their rounding.
  SMMFORGE_UNROLL
  for (int c = 0; c < 3; ++c) {
    bound += slope(c) * (2 * (slope(c) > 0 ? from[c] : to[c]) - at[c]);
    size += metric[c][c] * (from[c] * from[c] + to[c] * to[c]);
  }
  return bound - 1e-5F * size <= gaussian.radius * gaussian.radius;
}

}  // namespace smmforge::kernel::gaussians
