#include "runtime/ops/gaussians/system.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/ops/validate.hpp"

namespace smmforge::ops {
namespace {

using gaussians::Level;

constexpr int kMostLevelSide = 1 << 14;

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

void invert_steps(Level& level) {
  const auto& h = level.step;
  const auto cofactor = [&](int c, int e) {
    return h[(c + 1) % 3][(e + 1) % 3] * h[(c + 2) % 3][(e + 2) % 3] -
           h[(c + 1) % 3][(e + 2) % 3] * h[(c + 2) % 3][(e + 1) % 3];
  };
  const double volume =
      h[0][0] * cofactor(0, 0) + h[0][1] * cofactor(0, 1) + h[0][2] * cofactor(0, 2);
  for (int i = 0; i < 9; ++i) level.inverse[i % 3][i / 3] = cofactor(i / 3, i % 3) / volume;
}

void check_steps(const Level& level, size_t number, bool is_stepped) {
  for (int c = 0; c < 3; ++c) {
    for (int e = 0; e < 3; ++e) {
      double product = 0;
      for (int k = 0; k < 3; ++k) product += level.step[c][k] * level.inverse[k][e];
      if (!(std::abs(product - (c == e ? 1 : 0)) < 1e-9))
        refuse("the steps of level {} are not finite, or do not span space", number);
      if (is_stepped && (c == e ? level.step[c][e] <= 0 : level.step[c][e] != 0))
        refuse("a stepped ball needs steps along +x, +y and +z, but level {} has others", number);
    }
  }
}

// Appends, for each degree, the weights of the steps' monomials in the Cartesian ones. Each
// Cartesian monomial is one of the degree before times a coordinate.
void append_conversions(const Level& level, int most_degree, std::span<const int> powers,
                        std::vector<double>& all) {
  using gaussians::monomials;
  using kernel::expansion::index_of_powers;
  size_t before = all.size();
  all.push_back(1);
  for (int degree = 1; degree <= most_degree; ++degree) {
    const int count = gaussians::plane_monomials(degree);
    const int lower_count = gaussians::plane_monomials(degree - 1);
    const int first = monomials(degree - 1);
    const int lower_first = first - lower_count;
    const size_t start = all.size();
    all.resize(start + size_t{1} * count * count);
    for (int j = 0; j < count; ++j) {
      int e = 0;
      while (kernel::expansion::power_along(powers[first + j], e) == 0) ++e;
      const int lower = index_of_powers(powers[first + j] - (1 << 8 * e)) - lower_first;
      for (int k = 0; k < lower_count; ++k) {
        for (int c = 0; c < 3; ++c) {
          all[start + (j * count + index_of_powers(powers[lower_first + k] + (1 << 8 * c)) -
                       first)] += level.step[c][e] * all[before + (lower * lower_count + k)];
        }
      }
    }
    before = start;
  }
}

}  // namespace

void GaussianSystem::add_level(Level level) {
  const size_t number = levels.size();
  for (int c = 0; c < 3; ++c) {
    const auto name = [&](const char* what) { return text("the {} of level {}", what, number); };
    within(level.period[c], 1, kMostLevelSide, name("period").c_str());
    within(level.sides[c], 1, kMostLevelSide, name("side").c_str());
    within(level.shift[c], -kMostLevelSide, kMostLevelSide, name("shift").c_str());
    within(level.border[c], 0, level.sides[c], name("border").c_str());
    // A cell that is given by its angles has rounding errors in place of zeros.
    for (int e = 0; e < 3; ++e) {
      if (std::abs(level.step[c][e]) < 1e-15 * std::abs(level.step[c][c])) level.step[c][e] = 0;
    }
  }
  if (gaussians::plane_density(level, 0) == 0) invert_steps(level);
  check_steps(level, number, is_stepped);
  for (int i = 0; i < 9; ++i) {
    const auto& [x, y] = std::tie(level.step[i / 3], level.step[i % 3]);
    level.metric[i / 3][i % 3] = x[0] * y[0] + x[1] * y[1] + x[2] * y[2];
  }
  level.first = points();
  levels.push_back(level);
}

void GaussianSystem::add_set(int l, int functions, std::span<const double> set_exponents,
                             const double* set_weights) {
  constexpr int kMostFunctions = 1000;
  within(l, 0, gaussians::kMostL, "a set's angular momentum");
  within(functions, 1, kMostFunctions, "a set's number of functions");
  if (!all_finite(set_exponents) ||
      std::ranges::any_of(set_exponents, [](double each) { return each <= 0; }))
    refuse("set {} has an exponent that is not a positive number", sets.size());
  const std::span given(set_weights, set_exponents.size() * functions * gaussians::monomials(l));
  if (!all_finite(given)) refuse("set {} has a weight that is not finite", sets.size());
  sets.push_back({.l = l,
                  .primitives = static_cast<int>(set_exponents.size()),
                  .functions = functions,
                  .first_exponent = static_cast<int>(exponents.size()),
                  .first_weight = std::ssize(weights)});
  exponents.insert(exponents.end(), set_exponents.begin(), set_exponents.end());
  weights.insert(weights.end(), given.begin(), given.end());
}

kernel::Range GaussianSystem::end_kind() {
  const kernel::Range kind{first_open_set_, static_cast<int>(sets.size())};
  const std::span own = std::span(sets).subspan(kind.begin);
  int functions = 0;
  for (gaussians::Set& set : own)
    set.first_function = std::exchange(functions, functions + set.functions);
  for (gaussians::Set& set : own) set.atom_functions = functions;
  first_open_set_ = kind.end;
  return kind;
}

void GaussianSystem::add_atom(const double* position, kernel::Range kind) {
  if (!all_finite({position, 3})) refuse("the position of atom {} is not finite", atoms.size());
  atoms.push_back({{position[0], position[1], position[2]}, kind.begin, kind.end - kind.begin});
}

gaussians::Cell GaussianSystem::cell() const {
  const bool is_skewed = std::ranges::any_of(levels, [](const Level& level) {
    for (int i = 0; i < 9; ++i) {
      if (i / 3 != i % 3 && level.step[i / 3][i % 3] != 0) return true;
    }
    return false;
  });
  return is_skewed ? gaussians::Cell::kSkewed : gaussians::Cell::kOrthorhombic;
}

int GaussianSystem::most_l() const {
  return sets.empty() ? 0 : std::ranges::max(sets, {}, &gaussians::Set::l).l;
}

std::vector<int> GaussianSystem::powers(int degree) {
  std::vector<int> all;
  for (int total = 0; total <= degree; ++total) {
    for (int x = total; x >= 0; --x) {
      for (int z = 0; x + z <= total; ++z) all.push_back(x | (total - x - z) << 8 | z << 16);
    }
  }
  return all;
}

std::vector<double> GaussianSystem::conversions(int degree) const {
  const std::vector<int> all_powers = powers(degree);
  std::vector<double> all;
  for (const Level& level : levels) append_conversions(level, degree, all_powers, all);
  return all;
}

}  // namespace smmforge::ops
