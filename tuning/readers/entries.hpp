// The lines of a stack, as stack files and captures hold them.
#pragma once

#include "runtime/core/text/lines.hpp"
#include "tuning/data/stack.hpp"

namespace smmforge {

inline constexpr int kLongestStackFile = 4'000'000;

// Reads `count` lines into the stack: 'a b c', or 'm n k a b c' if sizes.m is 0. `lengths` bounds
// the three buffers. Refuses, with file and line, anything that could not be run safely.
void read_entries(Lines& lines, int64_t count, StackEntry sizes, std::array<int64_t, 3> lengths,
                  Stack& stack);

}  // namespace smmforge
