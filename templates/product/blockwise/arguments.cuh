// What the host and the kernel that makes C block by block agree on.
#pragma once

#include "product/target.cuh"
#include "smm/arguments.cuh"

namespace smmforge::kernel::blockwise {

using smm::Math;

inline constexpr int kWarps = 4;

// A by its rows, or B by its columns.
struct Factor {
  pattern::Lists lists;
  pattern::Source source;
  const double* weights;  // null without a filter
};

struct Arguments {
  Factor a;
  Factor b;
  const int* depth_sizes;
  pattern::Blocks c;
  pattern::Symmetry symmetry;  // of C
  int count;                   // of its blocks
  int tiles;                   // that the grid gives each of them at once
  void* c_values;
  Scaling scaling;
  const int* only_if;  // if given, it does nothing unless this is set
};

}  // namespace smmforge::kernel::blockwise
