// Collocation and integration on the CPU. They go task by task and row by row, over just the points
// that are touched, and so need no list of visits.
#include <cmath>

#include "generator/cpu/thread_pool.hpp"
#include "generator/gaussians/family.hpp"

namespace smmforge::gaussians {
namespace {

using kernel::Range;

// One task's Gaussian along a row of points, and the row's place in its level.
class RowWeights {
 public:
  void begin(const Level& level, const Gaussian& gaussian) {
    level_ = &level;
    gaussian_ = &gaussian;
    is_separable_ = level.metric[0][1] == 0 && level.metric[0][2] == 0;
    const Range indices = extent(level, gaussian, 0);
    first_ = indices.begin;
    for (int x = indices.begin; x < indices.end; ++x) {
      const double from_centre = offsets_[x - first_] = x - gaussian.fraction[0];
      if (is_separable_) weights_[x - first_] = at(from_centre, 0, 0);
    }
    bend_ = std::exp(-2 * gaussian.exponent * level.metric[0][0]);
  }

  // Sets the weights of a row, apart from the factor that it returns.
  double weigh(Range row, double y, double z) {
    if (is_separable_) return at(0, y, z);
    const auto& metric = level_->metric[0];
    const double x = offsets_[row.begin - first_];
    double weight = at(x, y, z);
    double ratio = std::exp(-gaussian_->exponent *
                            (metric[0] * (2 * x + 1) + 2 * (metric[1] * y + metric[2] * z)));
    for (int i = row.begin - first_; i < row.end - first_; ++i, weight *= ratio, ratio *= bend_)
      weights_[i] = gaussian_->is_sharp ? at(offsets_[i], y, z) : weight;
    return 1;
  }

  // Calls body(values, offsets, weights, count) for each unbroken piece of the row.
  template <class Body>
  void each_piece(Range row, double* values, const Body& body) const {
    const Range box = allowed(*level_, *gaussian_, 0);
    const int period = level_->period[0];
    for (int x = row.begin; x < row.end;) {
      const int local = wrapped(gaussian_->anchor[0] + x, period);
      const int begin = std::max(local, box.begin);
      const int end = std::min(local + row.end - x, box.end);
      const int at_begin = x - first_ + begin - local;
      if (begin < end) body(values + begin, &offsets_[at_begin], &weights_[at_begin], end - begin);
      x += period - local;
    }
  }

 private:
  double at(double x, double y, double z) const {
    return std::exp(-gaussian_->exponent * level_->square(x, y, z));
  }

  const Level* level_ = nullptr;
  const Gaussian* gaussian_ = nullptr;
  bool is_separable_ = false;
  int first_ = 0;
  double bend_ = 0;
  std::array<double, 2 * kMostReach + 8> offsets_{};
  std::array<double, 2 * kMostReach + 8> weights_{};
};

template <int Degree>
struct Collocation {
  using Plane = std::array<double, plane_monomials(Degree)>;

  static Plane begin_plane(const double* terms, double z) {
    Plane plane{};
    for (int power = Degree; power >= 0; --power) {
      for (int i = 0; i < plane_monomials(Degree - power); ++i)
        plane[i] = plane[i] * z + terms[sweep_index(Degree, 0, 0, power) + i];
    }
    return plane;
  }

  static void do_row(Plane& plane, double y, double factor, const RowWeights& weights, Range row,
                     double* values) {
    std::array<double, Degree + 1> line{};
    for (int x = 0; x <= Degree; ++x) {
      for (int power = Degree - x; power >= 0; --power)
        line[x] = line[x] * y + plane[plane_index(x, power)];
      line[x] *= factor;
    }
    weights.each_piece(
        row, values, [&](double* __restrict to, const double* x, const double* weight, int count) {
          for (int i = 0; i < count; ++i) {
            double sum = line[Degree];
            for (int power = Degree - 1; power >= 0; --power) sum = sum * x[i] + line[power];
            to[i] += sum * weight[i];
          }
        });
  }

  static void end_plane(const Plane& /*plane*/, double* /*terms*/, double /*z*/) {}
};

template <int Degree>
struct Integration {
  using Plane = std::array<double, plane_monomials(Degree)>;

  static Plane begin_plane(const double* /*terms*/, double /*z*/) { return {}; }

  static void do_row(Plane& plane, double y, double factor, const RowWeights& weights, Range row,
                     double* values) {
    std::array<double, Degree + 1> line{};
    weights.each_piece(row, values,
                       [&](const double* from, const double* x, const double* weight, int count) {
                         for (int i = 0; i < count; ++i) {
                           double term = from[i] * weight[i];
                           for (int power = 0; power <= Degree; ++power, term *= x[i])
                             line[power] += term;
                         }
                       });
    for (int power = 0; power <= Degree; ++power, factor *= y) {
      for (int x = 0; x <= Degree - power; ++x) plane[plane_index(x, power)] += line[x] * factor;
    }
  }

  static void end_plane(const Plane& plane, double* terms, double z) {
    double factor = 1;
    for (int power = 0; power <= Degree; ++power, factor *= z) {
      for (int i = 0; i < plane_monomials(Degree - power); ++i)
        terms[sweep_index(Degree, 0, 0, power) + i] += plane[i] * factor;
    }
  }
};

// A thread has every `count`-th of something, starting with number `index`.
struct Turn {
  int index = 0;
  int count = 1;
};

template <class Steps>
void sweep_tasks(const Sweep& args, Turn tasks, Turn planes) {
  RowWeights weights;
  for (int task = tasks.index; task < args.system.count; task += tasks.count) {
    const Gaussian& gaussian = args.system.gaussians[task];
    if (gaussian.degree != args.task_degree || gaussian.radius < 0) continue;
    const Level& level = args.system.levels[gaussian.level];
    // It gives -1 for an index that the box or the mask leaves out.
    const auto in_box = [&](int axis, int index) {
      const int local = wrapped(gaussian.anchor[axis] + index, level.period[axis]);
      const Range box = allowed(level, gaussian, axis);
      return local >= box.begin && local < box.end ? local : -1;
    };
    double* const terms = args.polynomials + args.firsts[task];
    weights.begin(level, gaussian);
    const Range heights = extent(level, gaussian, 2);
    for (int z = heights.begin; z < heights.end; ++z) {
      const int local_z = in_box(2, z);
      if (local_z < 0 || local_z % planes.count != planes.index) continue;
      const double dz = z - gaussian.fraction[2];
      const Disc disc(level, gaussian, z);
      auto plane = Steps::begin_plane(terms, dz);
      for (int y = disc.rows().begin; y < disc.rows().end; ++y) {
        const int local_y = in_box(1, y);
        const Range row = disc.row(y);
        if (local_y < 0 || row.begin >= row.end) continue;
        const double dy = y - gaussian.fraction[1];
        Steps::do_row(plane, dy, weights.weigh(row, dy, dz), weights, row,
                      args.grids + level.at(0, local_y, local_z));
      }
      Steps::end_plane(plane, terms, dz);
    }
  }
}

template <template <int> class Steps, int... Degrees>
constexpr auto sweeps_by_degree(std::integer_sequence<int, Degrees...> /*degrees*/) {
  return std::array{&sweep_tasks<Steps<Degrees>>...};
}

}  // namespace

// Threads share the planes of a collocation and the tasks of an integration. So no two write to one
// number, and the order of every sum is fixed.
void sweep_on_cpu(Operation operation, const Sweep& args, ThreadPool& pool) {
  constexpr double kTasksPerThread = 20;
  constexpr auto kDegrees = std::make_integer_sequence<int, kMostDegree + 1>{};
  static constexpr auto kCollocations = sweeps_by_degree<Collocation>(kDegrees);
  static constexpr auto kIntegrations = sweeps_by_degree<Integration>(kDegrees);
  pool.run(args.system.count / kTasksPerThread, [&](int part, int parts) {
    operation == Operation::kCollocate ? kCollocations.at(args.degree)(args, {}, {part, parts})
                                       : kIntegrations.at(args.degree)(args, {part, parts}, {});
  });
}

}  // namespace smmforge::gaussians
