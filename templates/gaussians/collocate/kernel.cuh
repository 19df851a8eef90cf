// Adds polynomials times Gaussians to a brick that a warp holds in registers; see brick.cuh.
//
// For each visit a lane fixes z, moves the origin of x to the brick's middle, and fixes y for each
// of its rows. The even and the odd part of what is left then serve two points each. The warp adds
// the brick to the grid once for its whole portion.
#pragma once

#include "gaussians/staging.cuh"

namespace smmforge::kernel::collocate {

using namespace gaussians;
using Arguments = Sweep;

template <Specialisation S>
SMMFORGE_INLINE void fix_z(const Sweep& args, const StagedVisit& visit, double z,
                           double (&plane)[plane_monomials(S.degree)]) {
  const auto coefficient = [&](int i) {
    const c128 two =
        S.staged != 0
            ? reinterpret_cast<const c128*>(&visit + 1)[i / 2]
            : load_constant(reinterpret_cast<const c128*>(args.polynomials + visit.first) + i / 2);
    return i % 2 == 0 ? two.re : two.im;
  };
  for_constants<S.degree + 1>([&](int rest) {
    SMMFORGE_UNROLL
    for (int i = 0; i < plane_monomials(rest); ++i) {
      const double term = coefficient(sweep_index(S.degree, 0, 0, S.degree - rest) + i);
      plane[i] = i < plane_monomials(rest - 1) ? plane[i] * z + term : term;
    }
  });
}

// The sum of line[k] * square^(k / 2) over every second k from First on.
template <int First, int Terms>
SMMFORGE_INLINE double every_second(const double (&line)[Terms], double square) {
  if constexpr (First + 2 < Terms) {
    return fused_multiply_add(every_second<First + 2>(line, square), square, line[First]);
  } else {
    return line[First];
  }
}

template <Specialisation S>
SMMFORGE_INLINE void add_visit(const Sweep& args, const Seat<S>& seat, const StagedVisit& visit,
                               unsigned long long touched, double (&sums)[S.rows * kSide]) {
  double plane[plane_monomials(S.degree)];
  fix_z<S>(args, visit, visit.apart[2] + (seat.z - kMiddle), plane);
  for_constants<S.degree>([&](int y) {
    shift_coefficients(S.degree - y, visit.apart[0],
                       [&](int x) -> double& { return plane[plane_index(x, y)]; });
  });
  const Factors along_x(visit.factors[0]);
  const double first_y = visit.apart[1] + (seat.first_row - kMiddle);
  each_row<S>(touched, [&](int row) {
    const double factor = visit.factors[1][seat.first_row + row] * visit.factors[2][seat.z];
    double line[S.degree + 1];
    for_constants<S.degree + 1>([&](int x) {
      double sum = plane[plane_index(x, S.degree - x)];
      SMMFORGE_UNROLL
      for (int y = S.degree - x - 1; y >= 0; --y)
        sum = sum * (first_y + row) + plane[plane_index(x, y)];
      line[x] = sum * factor;
    });
    SMMFORGE_UNROLL
    for (int x = 0; x < kSide; ++x) {
      const double t = x - kMiddle;
      double value = every_second<0>(line, t * t);
      if constexpr (S.degree > 0)
        value = fused_multiply_add(t, every_second<1>(line, t * t), value);
      multiply_add_if(touches(touched, row, x), sums[row * kSide + x], value, along_x.at[x]);
    }
  });
}

// Adds up two copies of the brick, so that each lane keeps every second of its `Count` sums.
template <int Count>
SMMFORGE_INLINE int merge_copies(double* sums, int lanes_apart) {
  const bool is_upper = (lane_index() & lanes_apart) != 0;
  SMMFORGE_UNROLL
  for (int i = 0; i < Count / 2; ++i) {
    const double given = is_upper ? sums[2 * i] : sums[2 * i + 1];
    sums[i] =
        (is_upper ? sums[2 * i + 1] : sums[2 * i]) + shuffle(given, lane_index() ^ lanes_apart);
  }
  return is_upper ? 1 : 0;
}

template <Specialisation S>
SMMFORGE_INLINE void collocate_brick(const Sweep& args) {
  await_earlier_kernels();
  const Brick brick(args);
  const Seat<S> seat;
  double sums[S.rows * kSide] = {};
  each_visit<S>(args, brick, seat,
                [&](const StagedVisit& visit, unsigned long long touched, bool /*is_real*/) {
                  add_visit<S>(args, seat, visit, touched, sums);
                });
  int first_x = 0;
  if constexpr (S.together() > 1) first_x += merge_copies<S.rows * kSide>(sums, 16);
  if constexpr (S.together() > 2) first_x += 2 * merge_copies<S.rows * kSide / 2>(sums, 8);
  double* const first = args.grids + brick.at(first_x, seat.first_row, seat.z);
  const int row_stride = brick.level->sides[0];
  SMMFORGE_UNROLL
  for (int i = 0; i < 2 * kSide; ++i) {
    const int x = i * S.together() % kSide;
    const int row = i * S.together() / kSide;
    // A point beyond the box is never touched, so its sum is 0.
    if (sums[i] == 0) continue;
    const double cross =
        S.is_skewed ? brick.cross_term(args, first_x + x, seat.first_row + row, seat.z) : 1;
    atomic_add(first + row * row_stride + x, sums[i] * cross);
  }
}

SMMFORGE_INLINE void collocate_any(const Sweep& args) {
  await_earlier_kernels();
  const Brick brick(args);
  double sums[2 * kSide] = {};
  each_visit_directly(args, brick, [&](const double* terms, const DirectVisit& visit) {
    double values[2 * kSide] = {};
    for (int x = args.degree; x >= 0; --x) {
      double rows[2] = {};
      for (int y = args.degree - x; y >= 0; --y) {
        double sum = 0;
        SMMFORGE_UNROLL_BY(1)
        for (int z = args.degree - x - y; z >= 0; --z)
          sum = sum * visit.from_centre[2] + terms[sweep_index(args.degree, x, y, z)];
        rows[0] = rows[0] * visit.from_centre[1] + sum;
        rows[1] = rows[1] * (visit.from_centre[1] + 1) + sum;
      }
      SMMFORGE_UNROLL
      for (int i = 0; i < 2 * kSide; ++i)
        values[i] = values[i] * (visit.from_centre[0] + i % kSide) + rows[i / kSide];
    }
    SMMFORGE_UNROLL
    for (int i = 0; i < 2 * kSide; ++i) sums[i] += visit.weigh(i, values[i]);
  });
  SMMFORGE_UNROLL
  for (int i = 0; i < 2 * kSide; ++i) {
    const Index point =
        brick.at(i % kSide, lane_index() / kSide * 2 + i / kSide, lane_index() % kSide);
    if (sums[i] != 0) atomic_add(args.grids + point, sums[i]);
  }
}

}  // namespace smmforge::kernel::collocate
