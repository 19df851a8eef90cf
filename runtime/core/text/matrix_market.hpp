// The reader of Matrix Market files; see docs/formats.md.
#pragma once

#include <complex>
#include <filesystem>
#include <functional>
#include <vector>

namespace smmforge {

struct MarketHeader {
  // The values are those of smmforge_symmetry.
  enum class Symmetry { kGeneral, kSymmetric, kSkew, kHermitian };

  int rows = 0;
  int cols = 0;
  bool complex = false;
  Symmetry symmetry = Symmetry::kGeneral;
  // The block sizes that the comments of a file of smmforge's give. They are not checked here.
  std::vector<int> row_sizes = {};
  std::vector<int> col_sizes = {};
};

// Those comments begin with these words.
inline constexpr std::string_view kRowSizesComment = "%smmforge-row-sizes";
inline constexpr std::string_view kColSizesComment = "%smmforge-col-sizes";

using MarketEntry = std::function<void(int row, int col, std::complex<double> value)>;

// Calls `begin` once, and then `add` for each entry and for those that a symmetry implies. Indices
// count from 0. It refuses a file that is not well formed, with its name and the line.
void read_market_file(const std::filesystem::path& file,
                      const std::function<void(const MarketHeader&)>& begin,
                      const MarketEntry& add);

}  // namespace smmforge
