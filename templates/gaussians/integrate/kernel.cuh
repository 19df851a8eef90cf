// Takes the moments of Gaussians times a brick that a warp holds in registers; see brick.cuh. It is
// the transpose of collocation.
//
// For each visit a lane sums over x and then over its rows. The lanes of a visit exchange those
// moments through shared memory, and each then sums some of them over z.
#pragma once

#include "gaussians/staging.cuh"

namespace smmforge::kernel::integrate {

using namespace gaussians;
using Arguments = Sweep;

// The moments of eight values about their middle. `pair(h)` gives the sum and the difference of
// the two values that lie h + 1/2 above and below it.
template <int Terms>
SMMFORGE_INLINE void moments_of_line(double (&line)[Terms], auto pair) {
  SMMFORGE_UNROLL
  for (int h = 0; h < kSide / 2; ++h) {
    const c128 both = pair(h);
    double power = 1;
    SMMFORGE_UNROLL
    for (int k = 0; k < Terms; ++k, power *= h + 0.5) {
      const double term = power * (k % 2 == 0 ? both.re : both.im);
      line[k] = h == 0 ? term : line[k] + term;
    }
  }
}

template <Specialisation S>
SMMFORGE_INLINE void sum_plane(const Seat<S>& seat, const StagedVisit& visit,
                               unsigned long long touched, const double (&values)[S.rows * kSide],
                               double (&plane)[plane_monomials(S.degree)]) {
  const Factors along_x(visit.factors[0]);
  const double first_y = visit.apart[1] + (seat.first_row - kMiddle);
  double weights[kSide][S.degree + 1];
  SMMFORGE_UNROLL
  for (int x = 0; x < kSide; ++x) {
    double power = 1;
    SMMFORGE_UNROLL
    for (int k = 0; k <= S.degree; ++k, power *= x - kMiddle) weights[x][k] = along_x.at[x] * power;
  }
  each_row<S>(touched, [&](int row) {
    double line[S.degree + 1] = {};
    if constexpr (S.paired != 0) {
      const auto value = [&](int x) {
        return touches(touched, row, x) ? values[row * kSide + x] : 0;
      };
      moments_of_line(line, [&](int h) {
        const int up = kSide / 2 + h;
        const int down = kSide - 1 - up;
        const double above = value(up) * along_x.at[up];
        return c128{fused_multiply_add(value(down), along_x.at[down], above),
                    fused_multiply_add(value(down), -along_x.at[down], above)};
      });
    } else {
      SMMFORGE_UNROLL
      for (int i = 0; i < kSide * (S.degree + 1); ++i) {
        const int x = i / (S.degree + 1);
        const int k = i % (S.degree + 1);
        multiply_add_if(touches(touched, row, x), line[k], values[row * kSide + x], weights[x][k]);
      }
    }
    double factor = visit.factors[1][seat.first_row + row] * visit.factors[2][seat.z];
    for_constants<S.degree + 1>([&](int y) {
      SMMFORGE_UNROLL
      for (int x = 0; x <= S.degree - y; ++x) plane[plane_index(x, y)] += line[x] * factor;
      factor *= first_y + row;
    });
  });
  for_constants<S.degree>([&](int y) {
    shift_moments(S.degree - y, visit.apart[0],
                  [&](int x) -> double& { return plane[plane_index(x, y)]; });
  });
}

// The degree of the monomial of x and y with this index.
SMMFORGE_INLINE constexpr int degree_in_plane(int index) {
  int degree = 0;
  while (plane_monomials(degree) <= index) ++degree;
  return degree;
}

template <Specialisation S>
SMMFORGE_INLINE void sum_planes(const Sweep& args, const Seat<S>& seat, const StagedVisit& visit,
                                bool is_real, const double (&plane)[plane_monomials(S.degree)]) {
  constexpr int kTerms = plane_monomials(S.degree);
  double* const exchange =
      reinterpret_cast<double*>(shared_memory()) + kWarpSize * S.visit_stride();
  sync_warp();  // The last visit's moments have been read.
  SMMFORGE_UNROLL
  for (int i = 0; i < kTerms; ++i) exchange[i * kExchangeStride + lane_index()] = plane[i];
  sync_warp();
  for_constants<ceil_div(kTerms, S.lanes_each())>([&](int round) {
    const int most_z = S.degree - degree_in_plane(round * S.lanes_each());
    const int term = round * S.lanes_each() + seat.index;
    if (term >= kTerms || !is_real) return;
    const auto* parts = reinterpret_cast<const c128*>(exchange + term * kExchangeStride +
                                                      seat.copy * S.lanes_each());
    double planes[kSide];
    SMMFORGE_UNROLL
    for (int i = 0; i < S.lanes_each(); i += 2) {
      const c128 two = parts[i / 2];
      planes[i % kSide] = i < kSide ? two.re : planes[i % kSide] + two.re;
      planes[i % kSide + 1] = i < kSide ? two.im : planes[i % kSide + 1] + two.im;
    }
    double line[S.degree + 1];
    moments_of_line(line, [&](int h) {
      const double above = planes[kSide / 2 + h];
      const double below = planes[kSide / 2 - 1 - h];
      return c128{above + below, above - below};
    });
    shift_moments(most_z, visit.apart[2], [&](int z) -> double& { return line[z]; });
    double* const moments = args.polynomials + visit.first + term;
    SMMFORGE_UNROLL
    for (int z = 0; z <= most_z; ++z) {
      if (term < plane_monomials(S.degree - z))
        atomic_add(moments + sweep_index(S.degree, 0, 0, z), line[z]);
    }
  });
}

// The brick passes through shared memory, so that the warp reads whole rows of the grid once.
template <Specialisation S>
SMMFORGE_INLINE void load_brick(const Sweep& args, const Brick& brick, const Seat<S>& seat,
                                double (&values)[S.rows * kSide]) {
  constexpr int kPlaneStride = kSide * kSide + 2;
  auto* const shared = reinterpret_cast<double*>(shared_memory());
  SMMFORGE_UNROLL
  for (int i = 0; i < kBrickPoints / kWarpSize; ++i) {
    const int x = lane_index() % kSide;
    const int y = lane_index() / kSide + i % 2 * (kSide / 2);
    const int z = i / 2;
    shared[z * kPlaneStride + y * kSide + x] =
        brick.value(args, x, y, z) * (S.is_skewed ? brick.cross_term(args, x, y, z) : 1);
  }
  sync_warp();
  const auto* own =
      reinterpret_cast<const c128*>(shared + seat.z * kPlaneStride + seat.first_row * kSide);
  SMMFORGE_UNROLL
  for (int i = 0; i < S.rows * kSide; i += 2) {
    values[i] = own[i / 2].re;
    values[i + 1] = own[i / 2].im;
  }
}

template <Specialisation S>
SMMFORGE_INLINE void integrate_brick(const Sweep& args) {
  await_earlier_kernels();
  const Brick brick(args);
  const Seat<S> seat;
  double values[S.rows * kSide];
  load_brick<S>(args, brick, seat, values);
  each_visit<S>(args, brick, seat,
                [&](const StagedVisit& visit, unsigned long long touched, bool is_real) {
                  double plane[plane_monomials(S.degree)] = {};
                  sum_plane<S>(seat, visit, touched, values, plane);
                  sum_planes<S>(args, seat, visit, is_real, plane);
                });
}

SMMFORGE_INLINE void integrate_any(const Sweep& args) {
  await_earlier_kernels();
  const Brick brick(args);
  double values[2 * kSide];
  SMMFORGE_UNROLL
  for (int i = 0; i < 2 * kSide; ++i)
    values[i] =
        brick.value(args, i % kSide, lane_index() / kSide * 2 + i / kSide, lane_index() % kSide);
  each_visit_directly(args, brick, [&](double* moments, const DirectVisit& visit) {
    double weighted[2 * kSide];
    SMMFORGE_UNROLL
    for (int i = 0; i < 2 * kSide; ++i) weighted[i] = visit.weigh(i, values[i]);
    for (int x = 0; x <= args.degree; ++x) {
      double rows[2] = {};
      SMMFORGE_UNROLL
      for (int i = 0; i < 2 * kSide; ++i) {
        rows[i / kSide] += weighted[i];
        weighted[i] *= visit.from_centre[0] + i % kSide;
      }
      for (int y = 0; x + y <= args.degree; ++y) {
        double term = rows[0] + rows[1];
        SMMFORGE_UNROLL_BY(1)
        for (int z = 0; x + y + z <= args.degree; ++z, term *= visit.from_centre[2]) {
          const double sum = sum_over_lanes(term);
          if (lane_index() == 0) atomic_add(moments + sweep_index(args.degree, x, y, z), sum);
        }
        rows[0] *= visit.from_centre[1];
        rows[1] *= visit.from_centre[1] + 1;
      }
    }
  });
}

}  // namespace smmforge::kernel::integrate
