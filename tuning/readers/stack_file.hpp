// The .stack format of docs/formats.md.
#pragma once

#include <filesystem>

#include "tuning/data/stack.hpp"

namespace smmforge {

// Refuses, with file and line, anything that could not be run safely.
Stack read_stack_file(const std::filesystem::path& file);

}  // namespace smmforge
