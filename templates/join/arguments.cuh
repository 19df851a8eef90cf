// What the host and the kernels that plan a block-sparse product agree on.
#pragma once

#include "product/patch/arguments.cuh"
#include "scan/arguments.cuh"

namespace smmforge::kernel::join {

inline constexpr int kThreads = scan::kThreads;
inline constexpr int kWarps = kThreads / kWarpSize;

// List r is keys[starts[r]] up to keys[starts[r + 1]], in rising order.
struct Lists {
  const int* starts;
  const int* keys;
};

// List r of the result is the union of the right lists that left list r names.
//
// With panels, left list r is the members of a band of A's panels and a right list is a row of C.
// The result is then the band's patches, each as B's panel * kBand + A's panel within the band.
struct Union {
  Lists left;
  Lists right;
  const int* first_panels;  // of each column of C; null without panels
  const int* end_panels;
  int panel_members;
  int width;  // a bound on the result's keys
  int* keys;
  int* rows;  // the list that each key is in
};

// Patches that run at the same time form a square of about this side, and so share L2.
inline constexpr int kBand = 12;

// A union is marked in shared memory, a window of keys at a time.
inline constexpr int kWindowWords = scan::kTile;

struct Window {
  int warp_sums[kWarps];
  int next;  // minus the least key past the window
  unsigned bits[kWindowWords];
  int counts[kWindowWords];
};

// Pair p is a left list and a right one. Its matches are the keys that are in both.
struct Pairs {
  Lists left;
  Lists right;
  int* lefts;
  int* rights;
};

// The sides of the blocks, and their places in the order of Pairs' lists.
struct Blocks {
  const int* row_sizes;
  const int* col_sizes;
  const int* depth_sizes;  // null where the pairs are patches
  const int* a_offsets;
  const int* b_offsets;
  int only[3];  // the m, n and k of the products that are wanted; 0 for any
  int* c_offsets;
  int* c_lengths;
  int* stack;
  int* stack_pairs;  // see chores::Sifting; may be null
  int stride;        // of the stack: 3, or 6 with the sizes
};

struct Panels {
  const patch::Piece* members;
  const int* numbers;  // of the bundle at each place in Pairs' lists
  const patch::Bundle* bundles;
  int count;  // of members
  int panel_members;
};

struct Patches {
  Panels a;
  Panels b;
  Lists c;
  patch::Target* targets;
  patch::Step* steps;
  int* starts;  // a copy of those in Arguments
};

// Doubles hold these exactly where 32 bits would overflow.
struct Totals {
  double count;
  double weight;
};

// A step has a thread block or a warp for each of `count` things. One that counts writes a number
// for each to `starts`. Its sequel finds their prefix sums there.
struct Arguments {
  int count;
  int* starts;
  Totals* totals;
  Union united;
  Pairs pairs;
  Blocks blocks;
  Patches patches;
};

}  // namespace smmforge::kernel::join
