// The DBCSR STATISTICS tables of a CP2K log; see docs/formats.md.
#pragma once

#include <filesystem>

#include "tuning/readers/input.hpp"

namespace smmforge {

// Warns of each row that it skips, and of a table that is cut off. Refuses a log with no shapes,
// and says why it has none.
Input read_cp2k_log(const std::filesystem::path& file);

}  // namespace smmforge
