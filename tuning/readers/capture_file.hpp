// What SMMFORGE_CAPTURE wrote; see docs/formats.md.
#pragma once

#include <filesystem>
#include <set>

#include "tuning/readers/input.hpp"

namespace smmforge {

// One file, or all the captures in a folder.
std::set<std::filesystem::path> capture_files(const std::filesystem::path& path);

// The files' flops add up, and each shape keeps its first long and
// its first short sample, with the unused parts of the buffers cut out.
Input read_capture(const std::filesystem::path& path);

}  // namespace smmforge
