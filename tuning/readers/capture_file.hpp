// What SMMFORGE_CAPTURE wrote; see docs/formats.md.
#pragma once

#include <filesystem>

#include "tuning/readers/input.hpp"

namespace smmforge {

// One file, or all those in a folder. Their flops add up, and each shape keeps its first long and
// its first short sample, with the unused parts of the buffers cut out.
Input read_capture(const std::filesystem::path& path);

}  // namespace smmforge
