// The synthetic stacks of docs/performance.md. They are sorted by C, and the same on every machine.
#pragma once

#include "tuning/workloads/stack.hpp"

namespace smmforge {

enum class Pattern { kScattered, kDense, kSparse, kShort };
inline constexpr std::array<std::string_view, 4> kPatternNames{"scattered", "dense", "sparse",
                                                               "short"};

// Large blocks get fewer entries, so that the reference takes seconds and the buffers fit.
Stack synthetic_stack(int m, int n, int k, Pattern pattern);

}  // namespace smmforge
