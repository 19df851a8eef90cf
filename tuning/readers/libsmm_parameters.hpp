// The shapes in one of libsmm_acc's parameters_<GPU>.json files.
#pragma once

#include <filesystem>

#include "tuning/readers/input.hpp"

namespace smmforge {

// Leaves out the shapes that were only predicted, since nobody asked for those.
Input read_libsmm_parameters(const std::filesystem::path& file);

}  // namespace smmforge
