// The steps that list the visits of tasks to bricks, once for each geometry. The visits are sorted
// into runs by counting, and the runs are cut into portions.
#pragma once

#include "common/items.cuh"
#include "gaussians/listing/placing.cuh"
#include "gaussians/polynomial.cuh"

namespace smmforge::kernel::listing {

// A key numbers a degree, a level and a pair of distinct exponents. Its last pair stands for the
// sharp tasks.
struct Keys {
  const int* exponent_numbers;  // It is null if the exponents are not told apart.
  int levels;
  int pairs;
  bool all_are_sharp;

  SMMFORGE_INLINE int key(int degree, int level, int pair) const {
    return (degree * levels + level) * (pairs + 1) + pair;
  }
};

// An item is a task of one part.
struct Place {
  static constexpr const char* kName = "place";
  System system;
  Part part;
  Keys keys;
  bool is_stepped;
  Task* tasks;
  Gaussian* gaussians;
  int* is_used;  // for each key
  int* faults;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    const Placing placing{system, part, tasks[item]};
    if (placing.fault() != Fault::kNone) return void(lanes.take_number(faults));
    Gaussian gaussian = placing.gaussian(is_stepped);
    int pair = 0;
    if (keys.exponent_numbers != nullptr) {
      const int a = keys.exponent_numbers[placing.primitive(0)];
      const int b = keys.exponent_numbers[placing.primitive(1)];
      pair = plane_monomials(larger(a, b) - 1) + smaller(a, b);
    }
    if (gaussian.is_sharp || keys.all_are_sharp) pair = keys.pairs;
    gaussian.key = keys.key(gaussian.degree, gaussian.level, pair);
    if (gaussian.radius >= 0 && is_used[gaussian.key] == 0)
      lanes.take_number(&is_used[gaussian.key]);
    gaussians[item] = gaussian;
    tasks[item].block += part.first_block;
  }
};

// An item is a task.
struct CountTerms {
  static constexpr const char* kName = "count_terms";
  const Gaussian* gaussians;
  int added_degree;
  int* terms;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto /*lanes*/) const {
    const Gaussian& gaussian = gaussians[item];
    terms[item] = gaussian.radius < 0 ? 0 : stored_terms(gaussian.degree + added_degree);
  }
};

// An item is a task, and its lanes share the bricks around it. Each visit takes a number from the
// counter of its run and its kind. Without `visits` that only counts them.
struct FindVisits {
  static constexpr const char* kName = "find_visits";
  System system;
  const int* first_runs;  // for each key
  int* counters;
  const int* starts;
  Visit* visits;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    const Gaussian gaussian = system.gaussians[item];
    if (gaussian.radius < 0) return;
    const Level& level = system.levels[gaussian.level];
    // Bricks are numbered through all periods here. The last of a period may be a partial one.
    int first[3];
    int count[3];
    int in_period[3];
    SMMFORGE_UNROLL
    for (int c = 0; c < 3; ++c) {
      in_period[c] = ceil_div(level.period[c], kSide);
      const auto brick_of = [&](int index) {
        const int period = floor_div(gaussian.anchor[c] + index, level.period[c]);
        return period * in_period[c] +
               (gaussian.anchor[c] + index - period * level.period[c]) / kSide;
      };
      const Range indices = extent(level, gaussian, c);
      first[c] = brick_of(indices.begin);
      count[c] = indices.begin < indices.end ? brick_of(indices.end - 1) - first[c] + 1 : 0;
    }
    for (int i = lanes.index; i < count[0] * count[1] * count[2]; i += lanes.count) {
      const int place[3] = {i % count[0], i / count[0] % count[1], i / count[0] / count[1]};
      int corner[3];
      int low[3];
      int high[3];
      int run = 0;
      bool is_allowed = true;
      SMMFORGE_UNROLL
      for (int c = 2; c >= 0; --c) {
        const int period = floor_div(first[c] + place[c], in_period[c]);
        const int brick = first[c] + place[c] - period * in_period[c];
        const Range box = allowed(level, gaussian, c);
        corner[c] = period * level.period[c] + brick * kSide - gaussian.anchor[c];
        low[c] = corner[c] + larger(box.begin - brick * kSide, 0);
        high[c] = corner[c] + smaller(box.end - brick * kSide, kSide) - 1;
        is_allowed = is_allowed && low[c] <= high[c];
        run = run * level.bricks(c) + brick;
      }
      if (!is_allowed) continue;
      const auto may_touch_rows = [&](int from, int to) {
        return from <= to &&
               may_touch(level, gaussian, {low[0], from, low[2]}, {high[0], to, high[2]});
      };
      const int middle = corner[1] + kSide / 2;
      const bool in_lower = may_touch_rows(low[1], smaller(high[1], middle - 1));
      const bool in_upper = may_touch_rows(larger(low[1], middle), high[1]);
      if (!in_lower && !in_upper) continue;
      const int counter = kKindsOfVisit * (first_runs[gaussian.key] + run) + (in_upper ? 1 : 0) +
                          (in_lower ? 0 : 1);
      const int number = lanes.take_number(&counters[counter]);
      if (visits != nullptr)
        visits[starts[counter] + number] = {static_cast<int>(item), Visit::pack(corner)};
    }
  }
};

// An item is a plane of a visit.
struct MarkPoints {
  static constexpr const char* kName = "mark_points";
  System system;
  const Visit* visits;
  Touched* touched;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto /*lanes*/) const {
    const Visit visit = visits[item / kSide];
    const int z = static_cast<int>(item % kSide);
    const Gaussian gaussian = system.gaussians[visit.task];
    const Level& level = system.levels[gaussian.level];
    Range inside[3];  // the brick's points that are in the box and outside a masked border
    SMMFORGE_UNROLL
    for (int c = 0; c < 3; ++c) {
      const Range box = allowed(level, gaussian, c);
      const int start = wrapped(gaussian.anchor[c] + visit.corner(c), level.period[c]);
      inside[c] = {larger(box.begin - start, 0), smaller(box.end - start, kSide)};
    }
    unsigned long long plane = 0;
    if (z >= inside[2].begin && z < inside[2].end) {
      const Disc disc(level, gaussian, visit.corner(2) + z);
      for (int y = inside[1].begin; y < inside[1].end; ++y) {
        const Range row = disc.row(visit.corner(1) + y);
        const int begin = larger(row.begin - visit.corner(0), inside[0].begin);
        const int end = smaller(row.end - visit.corner(0), inside[0].end);
        if (begin < end) plane |= ((1ULL << end) - (1ULL << begin)) << kSide * y;
      }
    }
    touched[item / kSide].planes[z] = plane;
  }
};

// An item is a run. Without `portions` it only counts them.
struct CutRuns {
  static constexpr const char* kName = "cut_runs";
  const int* starts;
  const Group* groups;
  int group_count;
  int* first_portions;
  Portion* portions;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto /*lanes*/) const {
    const int start = starts[kKindsOfVisit * item];
    const int length = starts[kKindsOfVisit * (item + 1)] - start;
    if (portions == nullptr) return void(first_portions[item] = ceil_div(length, kLongestPortion));
    if (length == 0) return;
    int group = 0;
    for (int step = 1 << 30; step > 0; step /= 2) {
      if (step < group_count - group && groups[group + step].first_run <= item) group += step;
    }
    for (int done = 0; done < length; done += kLongestPortion) {
      portions[first_portions[item] + done / kLongestPortion] = {
          start + done, smaller(length - done, kLongestPortion), group,
          static_cast<int>(item) - groups[group].first_run};
    }
  }
};

// An item is a point of a group's brick. In a skewed cell this factor of the Gaussian does not
// separate by axis, but it is the same for all of the group's visits.
struct CrossTerms {
  static constexpr const char* kName = "cross_terms";
  const Level* levels;
  const Group* groups;
  double* terms;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto /*lanes*/) const {
    const Group& group = groups[item / kBrickPoints];
    const auto& metric = levels[group.level].metric;
    const auto along = [&](int stride) {
      return static_cast<int>(item / stride % kSide) - kMiddle;
    };
    const double x = along(1);
    const double y = along(kSide);
    const double z = along(kSide * kSide);
    terms[item] = SMMFORGE_MATH(exp)(
        -2 * group.exponent * (metric[0][1] * x * y + metric[0][2] * x * z + metric[1][2] * y * z));
  }
};

// An item is an element of the virial, which was summed for each atom so that atomic sums seldom
// meet.
struct SumVirial {
  static constexpr const char* kName = "sum_virial";
  const double* of_atoms;
  int atoms;
  double* virial;

  template <class>
  SMMFORGE_INLINE void run(Index item, auto lanes) const {
    double sum = 0;
    for (Index atom = lanes.index; atom < atoms; atom += lanes.count)
      sum += of_atoms[9 * atom + item];
    sum = lanes.sum(sum);
    if (lanes.index == 0) virial[item] = sum;
  }
};

using Functors =
    FunctorList<Place, CountTerms, FindVisits, MarkPoints, CutRuns, CrossTerms, SumVirial>;

}  // namespace smmforge::kernel::listing
