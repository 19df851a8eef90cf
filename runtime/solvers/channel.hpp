// What the two ways to a density matrix share: iterating, and diagonalising.
#pragma once

#include "runtime/solvers/basis.hpp"
#include "runtime/solvers/occupation.hpp"

namespace smmforge::solvers {

// One spin at one k-point. All channels have the same unit of energy, and none is empty.
struct Channel {
  Scaled h;
  std::optional<Scaled> s;
  std::optional<Basis> basis;  // a way that needs it makes it from S, if it is missing
  double weight;
  Symmetry storage;  // of the results

  // The caller's S is ours times 2 to this power.
  int overlap_exponent() const { return basis ? basis->exponent : (s ? s->exponent : 0); }
  int64_t dropped() const { return basis && basis->dropped ? basis->dropped->count : 0; }
};

// All of this is in the channels' units.
struct Filled {
  std::vector<Matrix> densities;
  std::vector<Matrix> energy_weighted;
  Occupation occupation;
  // How much an error in H or S, relative to their largest elements, may grow on its way into P.
  double sensitivity = 0;
  double greatest = 1;  // of any inverse of S
};

// By purification, the sign or the Fermi operator expansion.
Filled by_iteration(Control& it, std::vector<Channel>& channels, const Filling& filling,
                    Method method, bool energy_weighted);

// How far the last digits of H and S leave P open, relative to `size`, its largest element or 1.
double open_by_rounding(const Control& it, const Filled& filled, double size);

// Refines the channel's Z. Returns false if it cannot serve with the present filter.
bool has_usable_basis(Control& it, Channel& channel);

// Each names the likeliest cause of a result that is missing or too inaccurate. `gap` is the
// softness of the occupation as a share of the spectrum's width, or 0 if it is not known.
[[noreturn]] void refuse_basis(const Control& it, const Basis& basis);
[[noreturn]] void refuse_filling(const Control& it, const Filling& filling, double gap,
                                 double error);

}  // namespace smmforge::solvers
