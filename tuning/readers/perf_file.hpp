// The input of DBCSR's dbcsr_perf; see docs/formats.md.
#pragma once

#include <filesystem>

#include "tuning/readers/input.hpp"

namespace smmforge {

Input read_perf_file(const std::filesystem::path& file);

}  // namespace smmforge
