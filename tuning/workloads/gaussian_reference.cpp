#include "tuning/workloads/gaussian_reference.hpp"

#include <cmath>

namespace smmforge {
namespace {

using Position = std::array<double, 3>;
using Orders = std::array<int, 3>;  // of the derivative along each axis

// One primitive of a task.
struct Primitive {
  Primitive(const ops::GaussianSystem& system, const gaussians::Task& task, int side)
      : set(system.sets[system.atoms[task.atom[side]].first_set + task.set[side]]),
        exponent(system.exponents[set.first_exponent + task.primitive[side]]),
        weights(&system.weights[set.first_weight + int64_t{task.primitive[side]} * set.functions *
                                                       gaussians::monomials(set.l)]) {
    for (int c = 0; c < 3; ++c)
      centre[c] = system.atoms[task.atom[0]].position[c] + side * task.apart[c];
  }

  // A derivative of x^power exp(-exponent x^2), without the exponential.
  double factor(double x, int power, int order) const {
    if (order > 0)
      return (power > 0 ? power * factor(x, power - 1, order - 1) : 0) -
             2 * exponent * factor(x, power + 1, order - 1);
    double product = 1;
    while (power-- > 0) product *= x;
    return product;
  }

  // That derivative of each of the set's functions.
  std::vector<double> at(const Position& r, Orders orders) const {
    const Position d{r[0] - centre[0], r[1] - centre[1], r[2] - centre[2]};
    const double gaussian = std::exp(-exponent * (d[0] * d[0] + d[1] * d[1] + d[2] * d[2]));
    std::vector<double> values(set.functions);
    int monomial = 0;
    for (int l = 0; l <= set.l; ++l) {
      for (int x = l; x >= 0; --x) {
        for (int z = 0; z <= l - x; ++z, ++monomial) {
          const double value = gaussian * factor(d[0], x, orders[0]) *
                               factor(d[1], l - x - z, orders[1]) * factor(d[2], z, orders[2]);
          for (int s = 0; s < set.functions; ++s)
            values[s] += weights[s * gaussians::monomials(set.l) + monomial] * value;
        }
      }
    }
    return values;
  }

  const gaussians::Set& set;
  double exponent;
  const double* weights;
  Position centre{};
};

// Calls body(position, number) for each point that the task touches.
template <class Body>
void each_touched_point(const ops::GaussianSystem& system, const gaussians::Task& task,
                        const Position& centre, const Body& body) {
  const gaussians::Level& level = system.levels[task.level];
  const auto& h = level.step;
  const auto& g = level.inverse;
  double longest = 0;
  for (int i = 0; i < 9; ++i) longest = std::max(longest, std::abs(h[i / 3][i % 3]));
  if (2 * task.radius < longest) return;
  const bool is_stepped = system.is_stepped && task.mask == 0;
  const double least = std::min({h[0][0], h[1][1], h[2][2]});
  const double radius =
      is_stepped ? least * std::max(1.0, std::ceil(task.radius / least)) : task.radius;
  std::array<int, 3> floor{};
  std::array<int, 3> reach{};
  for (int c = 0; c < 3; ++c) {
    floor[c] = static_cast<int>(
        std::floor(centre[0] * g[0][c] + centre[1] * g[1][c] + centre[2] * g[2][c]));
    reach[c] = static_cast<int>(radius * std::hypot(g[0][c], g[1][c], g[2][c])) + 2;
  }
  const auto visit = [&](const std::array<int, 3>& k) {
    Position r{};
    std::array<int, 3> local{};
    double square = 0;
    for (int c = 0; c < 3; ++c) {
      r[c] = k[0] * h[0][c] + k[1] * h[1][c] + k[2] * h[2][c];
      const double apart =
          is_stepped ? (k[c] <= floor[c] ? floor[c] - k[c] : k[c] - floor[c] - 1) * h[c][c]
                     : r[c] - centre[c];
      square += apart * apart;
      local[c] = ((k[c] - level.shift[c]) % level.period[c] + level.period[c]) % level.period[c];
      const int low = (task.mask >> 2 * c & 1) * level.border[c];
      const int high = level.sides[c] - (task.mask >> (2 * c + 1) & 1) * level.border[c];
      if (local[c] < low || local[c] >= high) return;
    }
    if (square <= radius * radius * (is_stepped ? 1 + 1e-12 : 1))
      body(r, level.first + local[0] +
                  level.sides[0] * (local[1] + int64_t{level.sides[1]} * local[2]));
  };
  for (int z = -reach[2]; z <= reach[2]; ++z) {
    for (int y = -reach[1]; y <= reach[1]; ++y) {
      for (int x = -reach[0]; x <= reach[0]; ++x) visit({floor[0] + x, floor[1] + y, floor[2] + z});
    }
  }
}

}  // namespace

void GaussianRecipe::add_task(gaussians::Task task, bool shares_block) {
  const auto same = std::ranges::find_if(tasks, [&](const gaussians::Task& other) {
    return std::minmax(other.atom[0], other.atom[1]) == std::minmax(task.atom[0], task.atom[1]);
  });
  const bool is_new = !shares_block || same == tasks.end();
  task.block = is_new ? length : same->block;
  const auto functions = [&](int side) {
    return system.sets[system.atoms[task.atom[side]].first_set].atom_functions;
  };
  if (is_new) length += int64_t{functions(0)} * functions(1);
  tasks.push_back(task);
}

GaussianReference::GaussianReference(const GaussianRecipe& recipe, bool is_tau, bool has_forces,
                                     std::span<const double> density,
                                     std::span<const double> potential)
    : grids(recipe.system.points()), blocks(recipe.length), forces(3 * recipe.system.atoms.size()) {
  const std::vector<Orders> terms =
      is_tau ? std::vector<Orders>{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}} : std::vector<Orders>(1);
  const double half = is_tau ? 0.5 : 1;
  for (const gaussians::Task& task : recipe.tasks) {
    const std::array sides{Primitive(recipe.system, task, 0), Primitive(recipe.system, task, 1)};
    const Primitive& a = sides[0];
    const Primitive& b = sides[1];
    const auto element = [&](int s, int t) {
      s += a.set.first_function;
      t += b.set.first_function;
      return task.block + (task.atom[0] <= task.atom[1] ? s + t * a.set.atom_functions
                                                        : t + s * b.set.atom_functions);
    };
    const auto weighted = [&](const std::vector<double>& of_a, const std::vector<double>& of_b) {
      double sum = 0;
      for (int i = 0; i < a.set.functions * b.set.functions; ++i)
        sum += density[element(i / b.set.functions, i % b.set.functions)] *
               of_a[i / b.set.functions] * of_b[i % b.set.functions];
      return sum * half * (task.atom[0] == task.atom[1] ? 1 : 2);
    };
    Position centre{};
    for (int c = 0; c < 3; ++c)
      centre[c] = a.centre[c] + b.exponent / (a.exponent + b.exponent) * task.apart[c];
    touched.push_back(0);
    each_touched_point(recipe.system, task, centre, [&](const Position& r, int64_t point) {
      ++touched.back();
      for (const Orders& orders : terms) {
        const std::array values{a.at(r, orders), b.at(r, orders)};
        grids[point] += weighted(values[0], values[1]);
        for (int s = 0; s < a.set.functions; ++s) {
          for (int t = 0; t < b.set.functions; ++t)
            blocks[element(s, t)] += half * potential[point] * values[0][s] * values[1][t];
        }
        for (int i = 0; i < 6 && has_forces; ++i) {
          const int side = i / 3;
          Orders raised = orders;
          ++raised[i % 3];
          const double force =
              -potential[point] * (side == 0 ? weighted(a.at(r, raised), values[1])
                                             : weighted(values[0], b.at(r, raised)));
          forces[3 * task.atom[side] + i % 3] += force;
          for (int e = 0; e < 3; ++e)
            virial[3 * e + i % 3] += (r[e] - sides[side].centre[e]) * force;
        }
      }
    });
  }
}

}  // namespace smmforge
