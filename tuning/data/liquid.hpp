// The matrix of a model liquid: molecules on a jittered cubic lattice at water's density, in a
// periodic box. Two within 11 angstrom have a block, whose weight falls from 1 to 1e-7 over that
// reach.
#pragma once

#include "runtime/ops/blocks/host_pattern.hpp"
#include "tuning/data/array.hpp"

namespace smmforge {

struct Liquid {
  // There are `side` cubed molecules, each with blocks of these sizes. With `upper`, only the
  // blocks on and above the diagonal are made. The molecules are numbered along the lattice, or
  // with `shuffled` at random.
  Liquid(int side, const std::vector<int>& sizes, bool upper, bool shuffled = false);

  ops::HostPattern pattern;
  std::vector<double> values;  // uniform within half the weight of 0
};

}  // namespace smmforge
