// The entries of a capture that are no stacks; see docs/formats.md. Each starts at the current
// line.
#pragma once

#include "runtime/core/text/lines.hpp"
#include "tuning/readers/input.hpp"

namespace smmforge {

// The recipe is for a product of moderate size, whose blocks have as many partners as the run's
// had.
Input read_captured_product(Lines& lines);

Input read_captured_batch(const Lines& lines);

Type captured_type(const Lines& lines, size_t index);

}  // namespace smmforge
