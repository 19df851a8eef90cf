// The exchange and correlation energy of densities on a mesh, with its potentials and its virial.
#pragma once

#include "runtime/ops/fields/field.hpp"

namespace smmforge::ops {

// The sums are over the mesh's points, with no volume element.
struct ExchangeCorrelation {
  double energy = 0;
  std::array<double, 9> virial{};
  std::vector<MeshField> potentials;  // one for each density, if they were wanted
};

// There is one density, or one for each spin. If the functional needs gradients, they are those of
// `waves`, or of the densities if there are none.
ExchangeCorrelation exchange_correlation(const fields::Functional& functional,
                                         std::span<const MeshField> densities,
                                         std::span<const Waves> waves, bool wants_potentials);

}  // namespace smmforge::ops
