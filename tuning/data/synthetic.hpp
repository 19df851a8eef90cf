// The synthetic stacks of docs/performance.md. They are the same on every machine.
#pragma once

#include "tuning/data/stack.hpp"

namespace smmforge {

enum class Pattern { kScattered, kDense, kSparse, kShort, kBinned };
inline constexpr std::array<std::string_view, 5> kPatternNames{"scattered", "dense", "sparse",
                                                               "short", "binned"};

// With this many flops the reference takes seconds.
inline constexpr double kMostFlops = 1.6e11;

// DBCSR sorts a stack by C only if a product has more flops than this. It deals the others into
// bins.
inline constexpr int kMostBinnedFlops = 4000;

// All but the binned one are sorted by C. Large blocks get fewer entries, to stay within
// `most_flops` and within memory. `stretch` multiplies the sides of the block matrices, as far as
// the flops allow.
Stack synthetic_stack(int m, int n, int k, Pattern pattern, double most_flops = kMostFlops,
                      int stretch = 1);

// About how many entries that has.
int synthetic_length(int m, int n, int k, Pattern pattern, double most_flops);

// Up to 30,000 entries from a product of two half-full block matrices whose rows and columns go
// through the sizes. As in DBCSR's host stacks, the order is by A and not by C.
Stack mixed_stack(const std::vector<int>& sizes, double most_flops = kMostFlops);

}  // namespace smmforge
