// The .stack format of docs/formats.md.
#pragma once

#include <filesystem>

#include "tuning/workloads/stack.hpp"

namespace smmforge {

inline constexpr int kLongestStackFile = 4'000'000;

// Refuses, with file and line, anything that could not be run safely.
Stack read_stack_file(const std::filesystem::path& file);

}  // namespace smmforge
