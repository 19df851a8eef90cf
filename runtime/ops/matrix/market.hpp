// Matrices from and to Matrix Market files; see docs/matrices.md.
#pragma once

#include <filesystem>
#include <optional>

#include "runtime/ops/matrix/matrix.hpp"

namespace smmforge::ops {

// Where neither the sizes nor `block_size` are given, the file's comments say how to cut it.
struct MarketOptions {
  std::optional<Type> type = {};  // by default f64 or c128, as the file is real or complex
  std::optional<std::vector<int>> row_sizes = {};
  std::optional<std::vector<int>> col_sizes = {};  // by default the row sizes
  int block_size = 0;                              // of all blocks but the last
};

// The matrix has the file's symmetry, and each block in which the file has an entry. Duplicates
// add up.
Matrix read_market(const Context& context, Stream stream, const std::filesystem::path& file,
                   const MarketOptions& options);

// In coordinates, without the zeros and with every digit. An old file stays whole if this fails.
void write_market(const Matrix& matrix, const std::filesystem::path& file);

}  // namespace smmforge::ops
