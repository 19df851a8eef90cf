// The host's description of the atoms, their bases and the grid levels that tasks refer to.
#pragma once

#include "generator/gaussians/family.hpp"

namespace smmforge::ops {

struct GaussianSystem {
  // Tasks with no mask then touch a stepped ball, as CP2K's do in an orthorhombic cell.
  bool is_stepped = false;
  std::vector<gaussians::Level> levels;
  std::vector<gaussians::Atom> atoms;
  std::vector<gaussians::Set> sets;
  std::vector<double> exponents;
  std::vector<double> weights;

  // Each of these refuses what is malformed, and names the cause.

  // It fills in the level's metric and its place, and its inverse if that is all zeros.
  void add_level(gaussians::Level level);

  // Sets that are added one after another form a kind of atom. `set_weights` are
  // [primitive][function][monomial].
  void add_set(int l, int functions, std::span<const double> set_exponents,
               const double* set_weights);
  kernel::Range end_kind();

  void add_atom(const double* position, kernel::Range kind);

  gaussians::Cell cell() const;
  int most_l() const;
  int64_t points() const {
    return levels.empty() ? 0 : levels.back().first + levels.back().points();
  }

  // These are the tables of kernel::expansion::Arguments, for polynomials of up to that degree.
  std::vector<double> conversions(int degree) const;
  static std::vector<int> powers(int degree);

 private:
  int first_open_set_ = 0;
};

}  // namespace smmforge::ops
