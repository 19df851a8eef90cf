#include "tuning/data/sparse_matrix.hpp"

#include <cmath>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"

namespace smmforge {
namespace {

constexpr double kMostGridPoints = 2e7;

void add_random(SparseMatrix& matrix, int row, int col) {
  const auto part = [&](int seed) {
    return static_cast<double>(static_cast<int64_t>(random_at(seed, matrix.count()))) * 0x1p-63;
  };
  matrix.add(row, col, {part(1), matrix.complex ? part(2) : 0});
}

void add_stencil_row(SparseMatrix& matrix, std::array<int, 3> grid, int row, int most_steps) {
  const auto [nx, ny, nz] = grid;
  for (int n = 0; n < 27; ++n) {
    const std::array step{n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
    const std::array to{row % nx + step[0], row / nx % ny + step[1], row / nx / ny + step[2]};
    const bool inside = std::ranges::min(to) >= 0 && to[0] < nx && to[1] < ny && to[2] < nz;
    if (inside && 3 - std::ranges::count(step, 0) <= most_steps)
      add_random(matrix, row, to[0] + nx * (to[1] + ny * to[2]));
  }
}

void add_irregular_row(SparseMatrix& matrix, int row, Random& random) {
  const int usual = static_cast<int>(4 / std::sqrt((1 + random.below(10'000)) / 1e4));
  const int length = row == matrix.rows / 2 ? matrix.cols / 10 : usual;
  for (int t = 0, col = std::max(0, row - 4 * length); t < length && col < matrix.cols;
       ++t, col += 1 + random.below(8)) {
    add_random(matrix, row, col);
  }
}

}  // namespace

Array SparseMatrix::values_as(Type type) const {
  if (complex && !is_complex(type)) refuse("{} is complex, and cannot be {}", name, name_of(type));
  Array converted(Role::kIndex, values.size() * size_of(type));
  with_type(type, [&]<class T>(T) {
    std::ranges::transform(values, converted.as<T>().begin(), narrowed<T>);
  });
  return converted;
}

ops::CooEntries SparseMatrix::view(Type type, const Array& converted) const {
  return {.type = type,
          .rows = rows,
          .cols = cols,
          .count = count(),
          .row_indices = row_indices.data(),
          .col_indices = col_indices.data(),
          .values = converted.data(),
          .on_host = true};
}

SparseMatrix synthetic_matrix(std::array<int, 3> grid, std::string_view pattern, bool complex) {
  const auto kind = index_of(pattern, kMatrixPatterns);
  if (!kind)
    refuse("there is no pattern '{}'; choose from {}", pattern, joined(kMatrixPatterns, ", "));
  if (1.0 * grid[0] * grid[1] * grid[2] > kMostGridPoints)
    refuse("a grid may have at most {} points", kMostGridPoints);
  const int points = grid[0] * grid[1] * grid[2];
  SparseMatrix matrix{text("{} {}", joined(grid, "x"), pattern), points, points, complex};
  matrix.values.reserve(size_t{*kind == 1 ? 27U : 8U} * points);
  Random random(1);
  for (int row = 0; row < points; ++row) {
    *kind == 2 ? add_irregular_row(matrix, row, random)
               : add_stencil_row(matrix, grid, row, *kind == 0 ? 1 : 3);
  }
  return matrix;
}

}  // namespace smmforge
