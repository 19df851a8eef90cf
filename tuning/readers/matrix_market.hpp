// Matrix Market files; see docs/formats.md.
#pragma once

#include <filesystem>

#include "tuning/data/sparse_matrix.hpp"

namespace smmforge {

// With the entries that a symmetry implies. Refuses with file and line.
SparseMatrix read_matrix_market(const std::filesystem::path& file);

// A column, in the array format.
std::string matrix_market_vector(const Array& values, Type type);

}  // namespace smmforge
