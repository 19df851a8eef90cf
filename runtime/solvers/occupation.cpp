#include "runtime/solvers/occupation.hpp"

#include <algorithm>

namespace smmforge::solvers {
namespace {

// A state that is this many kT from the level has an occupation of exactly 0 or 1 in doubles.
constexpr double kOutOfReach = 750;

// Electrons and holes are added up apart from the whole states, so that they keep their digits and
// can place the level in a wide gap.
double excess_at(double level, const std::vector<State>& states, const Filling& filling) {
  long double whole = 0;
  double carriers = 0;
  for (const auto& [energy, weight] : states) {
    const double x = (energy - level) / filling.temperature;
    if (x < 0) whole += weight;
    if (std::abs(x) < kOutOfReach)
      carriers += (x < 0 ? -weight : weight) * fermi_dirac(std::abs(x));
  }
  const auto missing = static_cast<double>(whole - filling.occupied);
  return (std::abs(missing) < 1e-14 * filling.occupied ? 0 : missing) + carriers;
}

double warm_level(const std::vector<State>& states, const Filling& filling) {
  const double low = states.front().energy - kOutOfReach * filling.temperature;
  const double high = states.back().energy + kOutOfReach * filling.temperature;
  const double first =
      bisected(low, high, [&](double level) { return excess_at(level, states, filling) < 0; });
  // In a gap whose carriers underflow, a range of levels gives the count.
  if (excess_at(first + filling.temperature, states, filling) > 0) return first;
  const double last =
      bisected(first, high, [&](double level) { return excess_at(level, states, filling) <= 0; });
  return (first + last) / 2;
}

// Returns nothing if the count ends within a state.
std::optional<double> cold_level(const std::vector<State>& states, const Filling& filling) {
  double count = 0;
  for (size_t i = 0; i + 1 < states.size(); ++i) {
    count += states[i].weight;
    if (filling.is_met_by(count)) return (states[i].energy + states[i + 1].energy) / 2;
  }
  return std::nullopt;
}

}  // namespace

double occupation_at(double energy, double level, double temperature) {
  if (temperature == 0) return energy < level ? 1 : 0;
  return fermi_dirac((energy - level) / temperature);
}

Occupation occupy(std::vector<State> states, const Filling& filling) {
  std::ranges::sort(states, {}, &State::energy);
  const double temperature = filling.temperature;
  const double lowest = states.front().energy;
  const double highest = states.back().energy;
  double all = 0;
  for (const State& state : states) all += state.weight;

  if (!filling.level && (filling.occupied == 0 || filling.is_met_by(all))) {
    const double beyond =
        std::max({highest - lowest, -lowest, highest, 1.0}) / 100 + kOutOfReach * temperature;
    if (filling.occupied == 0) return {.level = lowest - beyond};
    return {.level = highest + beyond, .count = all};
  }
  std::optional<double> level = filling.level;
  if (!level) level = temperature > 0 ? warm_level(states, filling) : cold_level(states, filling);
  if (!level) return {.softness = 0};

  Occupation found{.level = *level};
  for (const auto& [energy, weight] : states) {
    found.softness = std::min(found.softness, 2 * std::abs(energy - *level));
    found.count += weight * occupation_at(energy, *level, temperature);
    if (temperature > 0) found.entropy += weight * mixing_entropy((energy - *level) / temperature);
  }
  found.softness = std::max(found.softness, 4 * temperature);
  return found;
}

}  // namespace smmforge::solvers
