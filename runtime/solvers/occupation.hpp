// How states are filled: the Fermi-Dirac distribution, and the level that gives a count.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

namespace smmforge::solvers {

// The occupation of a state that is x times kT above the chemical potential.
inline double fermi_dirac(double x) {
  const double rare = std::exp(-std::abs(x));
  return (x > 0 ? rare : 1) / (1 + rare);
}

// -f ln f - (1 - f) ln(1 - f), for that occupation f.
inline double mixing_entropy(double x) {
  const double rare = std::exp(-std::abs(x));
  return rare == 0 ? 0 : std::log1p(rare) + std::abs(x) * rare / (1 + rare);
}

struct Filling {
  double occupied = 0;  // the weighted count of states, unless the level is given
  std::optional<double> level = {};
  double temperature = 0;

  // Whether a count of whole states is `occupied`, but for the rounding of the weights.
  bool is_met_by(double count) const { return std::abs(count - occupied) <= 1e-9 * occupied; }
};

struct State {
  double energy;
  double weight;
};

struct Occupation {
  double level = 0;
  // An error in the energies changes an occupation by about that error over this. At zero
  // temperature it is the gap, and it is 0 if the count ends within a state.
  double softness = HUGE_VAL;
  double count = 0;
  double entropy = 0;
};

// Fills states whose energies are known. There is at least one.
Occupation occupy(std::vector<State> states, const Filling& filling);

// The occupation of one of those states.
double occupation_at(double energy, double level, double temperature);

// The x in [low, high] at which `is_below` stops being true.
template <class Predicate>
double bisected(double low, double high, const Predicate& is_below) {
  const double resolution = std::ldexp(high - low, -64);
  for (double middle = low + (high - low) / 2;
       low < middle && middle < high && high - low > resolution; middle = low + (high - low) / 2) {
    (is_below(middle) ? low : high) = middle;
  }
  return low + (high - low) / 2;
}

}  // namespace smmforge::solvers
