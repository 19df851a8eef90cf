#include "runtime/ops/matrix/symmetry.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/ops/matrix/algebra.hpp"
#include "runtime/ops/matrix/scaling.hpp"

namespace smmforge::ops {
namespace {

const char* symmetry_name(Symmetry symmetry, Type type) {
  if (symmetry == Symmetry::kHermitian && is_complex(type)) return "Hermitian";
  return symmetry == Symmetry::kAntisymmetric ? "antisymmetric" : "symmetric";
}

// Half the difference between a matrix and its mirror image, which cannot overflow.
Matrix half_skew(const Matrix& matrix, Symmetry symmetry) {
  const Operand mirror{matrix, true, symmetry == Symmetry::kHermitian};
  return sum({{0.5, matrix}, {symmetry == Symmetry::kAntisymmetric ? 0.5 : -0.5, mirror}});
}

// With 0 for each NaN or infinity, so that the other elements can be compared. It refuses one whose
// mirror image is finite. This is rare, so the host does it.
Matrix finite_part(const Matrix& matrix, Symmetry symmetry, const char* name) {
  const SumOptions general{.symmetry = Symmetry::kGeneral};
  const Matrix own = sum({{1, matrix}, {0, transposed(matrix)}}, general);
  const Matrix mirrored = sum({{0, matrix}, {1, transposed(matrix)}}, general);
  return with_type(matrix.type(), [&]<class T>(T zero) {
    std::vector<T> values(own.length());
    std::vector<T> images(own.length());
    to_blocks(own, values.data(), Memory::kHost);
    to_blocks(mirrored, images.data(), Memory::kHost);
    for (size_t e = 0; e < values.size(); ++e) {
      if (std::isfinite(std::abs(Number(values[e])))) continue;
      if (std::isfinite(std::abs(Number(images[e])))) {
        refuse("{} is not {}: a NaN or an infinity mirrors a finite element", name,
               symmetry_name(symmetry, matrix.type()));
      }
      values[e] = zero;
    }
    return from_blocks(own.queue(), own.type(), Symmetry::kGeneral, pattern_on_host(own),
                       values.data(), Memory::kHost);
  });
}

// Calls visit(row, column, Frobenius norm) for each stored block.
template <class Visit>
void each_block_norm(const Matrix& matrix, const Visit& visit) {
  const HostPattern pattern = pattern_on_host(matrix);
  std::vector<double> norms(matrix.blocks());
  matrix.queue().backend().download(norms.data(), matrix.block_norms(),
                                    norms.size() * sizeof(double), matrix.queue().stream);
  pattern.each_block([&](int row, int at) { visit(row, pattern.columns[at], norms[at]); });
}

}  // namespace

void refuse_asymmetry(const Matrix& matrix, Symmetry symmetry, const char* name,
                      double half_difference) {
  refuse("{} is not {}: mirrored elements differ by {:.2g}", name,
         symmetry_name(symmetry, matrix.type()), 2 * half_difference);
}

void check_symmetry(const Matrix& matrix, Symmetry symmetry, const char* name, double slack) {
  if (symmetry == Symmetry::kGeneral) return;
  check_frame({matrix.pattern()->rows, matrix.pattern()->cols, symmetry}, name);
  const double largest = norm(matrix, Norm::kLargestElement);
  if (!std::isfinite(largest))
    return check_symmetry(finite_part(matrix, symmetry, name), symmetry, name, slack);
  const Matrix skew = half_skew(matrix, symmetry);
  const double worst = norm(skew, Norm::kLargestElement);
  // A matrix that was computed has the rounding errors of its largest elements in all of them.
  const double noise = std::max(64 * precision_of(matrix.type()), slack) * largest;
  if (worst <= noise) return;
  const double share = std::sqrt(precision_of(matrix.type()));
  if (worst > share * largest) refuse_asymmetry(matrix, symmetry, name, worst);

  const std::vector<int>& sizes = matrix.row_sizes();
  std::vector<double> heaviest(sizes.size());
  each_block_norm(matrix, [&](int row, int col, double weight) {
    for (const int side : {row, col}) heaviest[side] = std::max(heaviest[side], weight);
  });
  each_block_norm(skew, [&](int row, int col, double weight) {
    const double beside = std::sqrt(heaviest[row]) * std::sqrt(heaviest[col]);
    if (weight > share * beside + noise * std::sqrt(1.0 * sizes[row] * sizes[col]))
      refuse_asymmetry(matrix, symmetry, name, std::min(weight, worst));
  });
}

Matrix with_symmetry(const Matrix& matrix, Symmetry symmetry, const char* name) {
  if (matrix.symmetry() == symmetry) return matrix;
  check_symmetry(matrix, symmetry, name);
  return sum({{1, matrix}}, {.symmetry = symmetry});
}

void check_diagonal_blocks(const Matrix& matrix) {
  constexpr double kPlainly = 0.01;
  if (matrix.symmetry() == Symmetry::kGeneral) return;
  const SharedPattern diagonal = diagonal_pattern(matrix.queue(), matrix.pattern()->rows);
  const auto lookup = look_up(matrix.queue(), *diagonal, {matrix.pattern()});
  const Matrix blocks = combined(matrix.queue(), matrix.type(), diagonal,
                                 {.terms = {{{matrix.values(), lookup->offsets}}}});
  // Block by block, so that a NaN in one does not hide another.
  double worst = 0;
  each_block_norm(
      half_skew(blocks, matrix.symmetry()),
      [&](int /*row*/, int /*col*/, double weight) { worst = std::fmax(worst, weight); });
  if (worst == 0) return;
  double heaviest = 0;
  each_block_norm(matrix, [&](int /*row*/, int /*col*/, double weight) {
    if (std::isfinite(weight)) heaviest = std::max(heaviest, weight);
  });
  if (worst > kPlainly * heaviest)
    refuse_asymmetry(matrix, matrix.symmetry(), "a block on the diagonal", worst);
}

Matrix from_whole_or_upper(const Matrix& general, Symmetry symmetry) {
  if (symmetry == Symmetry::kGeneral) return general;
  check_frame({general.pattern()->rows, general.pattern()->cols, symmetry}, "the matrix");
  const HostPattern pattern = pattern_on_host(general);
  bool is_whole = false;
  pattern.each_block([&](int row, int at) { is_whole = is_whole || pattern.columns[at] < row; });
  if (is_whole) return with_symmetry(general, symmetry, "the matrix");
  Matrix upper = sum({{1, general}}, {.symmetry = symmetry});
  check_diagonal_blocks(upper);
  return upper;
}

}  // namespace smmforge::ops
