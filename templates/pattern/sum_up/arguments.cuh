// What the host and the kernel that adds up tallies agree on.
#pragma once

#include "pattern/tally.cuh"
#include "scan/arguments.cuh"

namespace smmforge::kernel::sum_up {

using pattern::Tally;

struct Arguments {
  const Tally* parts;
  int count;
  // If they are given, these get the blocks and the elements before each part, and then those of
  // all parts.
  int* first_blocks = nullptr;
  Index* first_elements = nullptr;
  const pattern::Totals* totals = nullptr;  // If it is given, it is passed on in the summary.
  pattern::Summary* summary = nullptr;
};

inline constexpr int kWarps = scan::kThreads / kWarpSize;

}  // namespace smmforge::kernel::sum_up
