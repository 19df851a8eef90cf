// What the host and the small kernels around a planned product agree on. Each uses one member of
// Arguments.
#pragma once

#include "product/patch/arguments.cuh"

namespace smmforge::kernel::chores {

inline constexpr int kThreads = 128;

// Where a bundle's pieces come from.
struct Origin {
  int panel;
  int depth;  // the number of its piece of k
  int first;  // in Packing::blocks
};

// A block's weight is its norm over its limit. Without limits those are 1.
struct Weights {
  const float* norms;  // null without a filter
  const double* limits;
};

struct Packing {
  const patch::Bundle* bundles;
  const Origin* origins;
  const patch::Piece* members;
  const patch::Piece* depths;
  const int*
      blocks;  // for each piece of each bundle, the block's number in `offsets` and `weights`
  const int* offsets;
  const void* values;
  char* packed;
  Weights weights;
  int panel_members;
  int units;
  int transposed;  // k runs down a block, as in B
};

struct Combining {
  const void* partials;
  const patch::Target* targets;  // of the first cut patch
  patch::Jobs jobs;
  int pieces;  // of a patch
  int units_m;
  int units_n;
};

struct Blocks {
  const int* offsets;
  const int* lengths;
};

// Copies a mixed stack, with an m of 0 in the entries that the filter drops.
struct Sifting {
  const int* stack;
  const int* pairs;  // for each entry, the numbers of its blocks in the two weights
  int* sifted;
  Weights a;
  Weights b;
};

struct Arguments {
  int count;  // of bundles, cut pieces, blocks or entries
  void* c;
  patch::Scaling scaling;
  Packing packing;
  Combining combining;
  Blocks blocks;
  Sifting sifting;
};

}  // namespace smmforge::kernel::chores
