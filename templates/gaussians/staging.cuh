// The walk of a warp through its portion. Each lane prepares one of the next 32 visits, so that no
// exponential is computed twice, and the warp then works through them a few at a time.
#pragma once

#include "common/warp.cuh"
#include "gaussians/brick.cuh"

namespace smmforge::kernel::gaussians {

// The portion of this thread block, which is one warp.
struct Brick {
  Portion portion;
  const Level* level;
  int corner[3];

  explicit SMMFORGE_INLINE Brick(const Sweep& args)
      : portion(args.portions[block_x()]),
        level(args.system.levels + args.groups[portion.group].level),
        corner{portion.brick % level->bricks(0) * kSide,
               portion.brick / level->bricks(0) % level->bricks(1) * kSide,
               portion.brick / level->bricks(0) / level->bricks(1) * kSide} {}

  SMMFORGE_INLINE Index at(int x, int y, int z) const {
    return level->at(corner[0] + x, corner[1] + y, corner[2] + z);
  }

  // A brick at the end of a box may reach beyond it.
  SMMFORGE_INLINE double value(const Sweep& args, int x, int y, int z) const {
    const bool is_inside = corner[0] + x < level->used(0) && corner[1] + y < level->used(1) &&
                           corner[2] + z < level->used(2);
    return is_inside ? args.grids[at(x, y, z)] : 0;
  }

  SMMFORGE_INLINE double cross_term(const Sweep& args, int x, int y, int z) const {
    return load_constant(args.cross_terms + Index{portion.group} * kBrickPoints + x +
                         kSide * (y + kSide * z));
  }
};

// With s from the centre to the brick's middle, t from there to a point, and G the metric, the
// exponent is -p (s G s + 2 t G s + t G t). Each axis has its linear and its square term in a
// factor. The points of an axis lie in pairs at t = 1/2, 3/2, 5/2 and 7/2.
template <bool IsSkewed>
SMMFORGE_INLINE void make_factors(const Level& level, double exponent, const double (&s)[3],
                                  StagedVisit& staged) {
  double constant = 0;
  SMMFORGE_UNROLL
  for (int c = 0; c < 3; ++c) {
    const auto& metric = level.metric[c];
    const double linear =
        exponent *
        (IsSkewed ? metric[0] * s[0] + metric[1] * s[1] + metric[2] * s[2] : metric[c] * s[c]);
    const double square = exponent * metric[c];
    constant += linear * s[c] + square / 4;
    double above = SMMFORGE_MATH(exp)(-linear);
    double below = 1 / above;
    const double bend = SMMFORGE_MATH(exp)(-2 * square);
    double upwards = above * above;
    double downwards = below * below;
    if (c == 2) {
      const double scale = SMMFORGE_MATH(exp)(-constant);
      above *= scale;
      below *= scale;
    }
    SMMFORGE_UNROLL
    for (int h = 0; h < kSide / 2; ++h) {
      staged.factors[c][kSide / 2 + h] = above;
      staged.factors[c][kSide / 2 - 1 - h] = below;
      above *= upwards *= bend;
      below *= downwards *= bend;
    }
  }
}

// The factors of an axis, in registers. Read where they are used, each would be loaded again for
// every point that is touched.
struct Factors {
  double at[kSide];

  explicit SMMFORGE_INLINE Factors(const double* staged) {
    SMMFORGE_UNROLL
    for (int i = 0; i < kSide; i += 2) {
      const c128 two = *reinterpret_cast<const c128*>(staged + i);
      at[i] = two.re;
      at[i + 1] = two.im;
    }
  }
};

// What a visit's task gives its staging.
struct VisitedTask {
  Index first;
  c128 xy;
  c128 z_and_exponent;

  SMMFORGE_INLINE VisitedTask(const Sweep& args, Visit visit)
      : first(load_constant(args.firsts + visit.task)),
        xy(load_constant(reinterpret_cast<const c128*>(args.system.gaussians + visit.task))),
        z_and_exponent(
            load_constant(reinterpret_cast<const c128*>(args.system.gaussians + visit.task) + 1)) {}
};

// A lane's place in its copy of the brick.
template <Specialisation S>
struct Seat {
  int copy = lane_index() / S.lanes_each();
  int index = lane_index() % S.lanes_each();
  int z = index % kSide;
  int first_row = index / kSide * S.rows;
};

// Calls body(visit, touched, is_real) on all lanes, with the bits of the lane's own rows. A copy
// for which no visit is left gets the last one again, with no bit set.
template <Specialisation S>
SMMFORGE_INLINE void each_visit(const Sweep& args, const Brick& brick, const Seat<S>& seat,
                                auto body) {
  const auto staged = [](int i) -> StagedVisit& {
    return *reinterpret_cast<StagedVisit*>(shared_memory() + i * S.visit_stride() * sizeof(double));
  };
  const auto number_at = [&](int done) {
    return brick.portion.first + smaller(done + lane_index(), brick.portion.count - 1);
  };
  // Each load leads to the next. So the visits are loaded two rounds ahead, and their tasks one
  // round ahead where there are registers for that.
  Visit visit = args.visits[number_at(0)];
  Visit next = args.visits[number_at(kWarpSize)];
  VisitedTask task(args, visit);
  SMMFORGE_UNROLL_BY(1)
  for (int done = 0; done < brick.portion.count; done += kWarpSize) {
    if (S.ahead == 0 && done > 0) task = VisitedTask(args, visit);
    c128 touched[kSide / 2];
    SMMFORGE_UNROLL
    for (int i = 0; i < kSide / 2; ++i)
      touched[i] =
          load_constant<true>(reinterpret_cast<const c128*>(args.touched + number_at(done)) + i);
    const double apart[3] = {visit.corner(0) + kMiddle - task.xy.re,
                             visit.corner(1) + kMiddle - task.xy.im,
                             visit.corner(2) + kMiddle - task.z_and_exponent.re};
    sync_warp();  // The earlier visits have been read.
    StagedVisit& own = staged(lane_index());
    if constexpr (S.staged != 0) {
      SMMFORGE_UNROLL
      for (int i = 0; i < stored_terms(S.degree) / 2; ++i) {
        reinterpret_cast<c128*>(&own + 1)[i] =
            load_constant(reinterpret_cast<const c128*>(args.polynomials + task.first) + i);
      }
    }
    make_factors<S.is_skewed>(*brick.level, task.z_and_exponent.im, apart, own);
    SMMFORGE_UNROLL
    for (int i = 0; i < kSide / 2; ++i) reinterpret_cast<c128*>(&own.touched)[i] = touched[i];
    SMMFORGE_UNROLL
    for (int c = 0; c < 3; ++c) own.apart[c] = apart[c];
    own.first = task.first;
    visit = next;
    next = args.visits[number_at(done + 2 * kWarpSize)];
    if (S.ahead != 0) task = VisitedTask(args, visit);
    sync_warp();

    const int count = smaller(brick.portion.count - done, kWarpSize);
    SMMFORGE_UNROLL_BY(1)
    for (int i = 0; i < count; i += S.together()) {
      const StagedVisit& taken = staged(i + seat.copy);
      const bool is_real = i + seat.copy < count;
      body(taken, is_real ? taken.touched.planes[seat.z] >> kSide * seat.first_row : 0, is_real);
    }
  }
}

SMMFORGE_INLINE bool touches(unsigned long long touched, int row, int x) {
  const auto half = static_cast<unsigned>(row < 4 ? touched : touched >> 32);
  return (half & 1U << (row % 4 * kSide + x)) != 0;
}

// The compiler would form every sum and then select, which takes three instructions for one. This
// is not in the intrinsics header because the records of all families hash that.
SMMFORGE_INLINE void multiply_add_if(bool is_wanted, double& sum, double x, double y) {
#ifdef __CUDACC__
  if (is_wanted) asm volatile("fma.rn.f64 %0, %1, %2, %0;" : "+d"(sum) : "d"(x), "d"(y));
#else
  if (is_wanted) sum += x * y;
#endif
}

// Calls body(row) for the lane's rows. Visits that touch only the lower or only the upper rows of
// their brick are next to each other, so a warp whose lanes have all rows can often skip half.
template <Specialisation S>
SMMFORGE_INLINE void each_row(unsigned long long touched, auto body) {
  constexpr int kRowsAtOnce = smaller(S.rows, kSide / 2);
  SMMFORGE_UNROLL
  for (int first = 0; first < S.rows; first += kRowsAtOnce) {
    if (S.rows == kSide && ballot(static_cast<unsigned>(touched >> kSide * first) != 0) == 0)
      continue;
    SMMFORGE_UNROLL
    for (int row = first; row < first + kRowsAtOnce; ++row) body(row);
  }
}

// The kernels for any degree give a lane two rows, and compute the Gaussian at each point. So they
// serve the sharp tasks too.
struct DirectVisit {
  const Level& level;
  double exponent;
  double from_centre[3];  // to the lane's first point
  unsigned long long touched;

  // Multiplies by the Gaussian at one of the lane's 16 points, or by 0 if that is not touched.
  SMMFORGE_INLINE double weigh(int point, double value) const {
    const int x = point % kSide;
    const int row = point / kSide;
    const double square = level.square(from_centre[0] + x, from_centre[1] + row, from_centre[2]);
    return touches(touched, row, x) ? value * SMMFORGE_MATH(exp)(-exponent * square) : 0;
  }
};

// Calls body(polynomial, visit) on all lanes.
SMMFORGE_INLINE void each_visit_directly(const Sweep& args, const Brick& brick, auto body) {
  const int z = lane_index() % kSide;
  const int first_row = lane_index() / kSide * 2;
  for (int i = brick.portion.first; i < brick.portion.first + brick.portion.count; ++i) {
    const Visit visit = args.visits[i];
    const Gaussian& gaussian = args.system.gaussians[visit.task];
    body(args.polynomials + args.firsts[visit.task],
         DirectVisit{*brick.level,
                     gaussian.exponent,
                     {visit.corner(0) - gaussian.fraction[0],
                      visit.corner(1) + first_row - gaussian.fraction[1],
                      visit.corner(2) + z - gaussian.fraction[2]},
                     args.touched[i].planes[z] >> kSide * first_row});
  }
}

}  // namespace smmforge::kernel::gaussians
