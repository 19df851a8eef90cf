#include "runtime/distributed/grid.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/ops/matrix/dense.hpp"
#include "runtime/ops/matrix/elements.hpp"
#include "runtime/ops/matrix/scaling.hpp"
#include "runtime/ops/matrix/symmetry.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::distributed {

Grid::Grid(std::unique_ptr<Ranks> ranks, int threads)
    : ranks_(std::move(ranks)),
      threads_(threads),
      algebra_(*ranks_, threads_, DistributedAlgebra::kPanelWords, true) {}

const solvers::Algebra& Grid::algebra() const {
  return ranks_->size() > 1 ? algebra_ : solvers::Algebra::local();
}

void Grid::require_same(std::string_view bytes, std::string_view what) const {
  const auto hash = static_cast<double>(std::hash<std::string_view>{}(bytes) % (size_t{1} << 52));
  const std::vector<double> all = ranks_->gather({&hash, 1});
  const auto other = std::ranges::find_if(all, [&](double each) { return each != all.front(); });
  if (other != all.end()) refuse("ranks 0 and {} differ in {}", other - all.begin(), what);
}

Matrix Grid::distributed(const Matrix& given, bool is_whole) const {
  const Shape shape = Shape::of(given);
  const auto owner_of = algebra_.owners(shape);
  HeldBlocks held = download(given, threads_);
  if (is_whole) {
    std::erase_if(held.blocks,
                  [&](const Block& block) { return owner_of(block) != ranks_->rank(); });
  } else {
    held = send_to_owners(*ranks_, shape, held.blocks, owner_of, threads_);
    const auto place = [](const Block& block) { return std::pair(block.row, block.col); };
    std::ranges::sort(held.blocks, {}, place);
    const auto twice = std::ranges::adjacent_find(held.blocks, {}, place);
    if (twice != held.blocks.end()) {
      refuse("two ranks gave the block ({}, {}); set `whole` if each rank has the whole matrix",
             twice->row, twice->col);
    }
  }
  return upload(given.queue(), shape, std::move(held.blocks), threads_);
}

Matrix Grid::collected(const Matrix& part, std::span<const int> owners) const {
  for (const int owner : owners) within(owner, 0, ranks_->size() - 1, "an owner");
  const Shape shape = Shape::of(part);
  const HeldBlocks own = download(part, threads_);
  const auto owner_of = [&](const Block& block) { return owners[block.row]; };
  HeldBlocks held = owners.empty()
                        ? exchange(
                              *ranks_, shape, {own.blocks}, [](int) { return 0; }, threads_)
                        : send_to_owners(*ranks_, shape, own.blocks, owner_of, threads_);
  return upload(part.queue(), shape, std::move(held.blocks), threads_);
}

Matrix Grid::stored_as(const Matrix& part, Symmetry symmetry) const {
  return part.symmetry() == symmetry ? part : algebra_.sum({{1, part}}, {.symmetry = symmetry});
}

// Mirrored elements are compared with the largest of the whole matrix, and not with their rows.
void Grid::check_symmetry(const Matrix& part, Symmetry symmetry, const char* name,
                          double slack) const {
  if (symmetry == Symmetry::kGeneral) return;
  ops::check_frame({part.pattern()->rows, part.pattern()->cols, symmetry}, name);
  const ops::Operand mirror{part, true, symmetry == Symmetry::kHermitian};
  const double sign = symmetry == Symmetry::kAntisymmetric ? 1 : -1;
  const double skew =
      algebra_.norm(algebra_.sum({{1, part}, {sign, mirror}}, {}), ops::Norm::kLargestElement);
  const double share = std::max(std::sqrt(ops::precision_of(part.type())), slack);
  if (!(skew <= share * algebra_.norm(part, ops::Norm::kLargestElement)))
    ops::refuse_asymmetry(part, symmetry, name, skew / 2);
}

Matrix Grid::with_symmetry(const Matrix& part, Symmetry symmetry, const char* name) const {
  if (part.symmetry() != symmetry) check_symmetry(part, symmetry, name, 0);
  return stored_as(part, symmetry);
}

// All storages of one triangle give a block to the same rank.
Matrix Grid::elementwise_product(const Matrix& x, const Matrix& y) const {
  if (ops::elementwise_symmetry(x, y) != Symmetry::kGeneral) return ops::elementwise_product(x, y);
  const Matrix general_x = stored_as(x, Symmetry::kGeneral);
  return ops::elementwise_product(general_x, stored_as(y, Symmetry::kGeneral));
}

Matrix Grid::scaled(const Matrix& part, std::span<const ops::Number> left,
                    std::span<const ops::Number> right) const {
  return ops::scaled(stored_as(part, ops::scaled_symmetry(part, left, right)), left, right);
}

void Grid::add_up(std::vector<ops::Number>& numbers) const {
  ranks_->sum({reinterpret_cast<double*>(numbers.data()), 2 * numbers.size()});
}

std::optional<std::vector<ops::Number>> Grid::block_of(const Matrix& part, int64_t row,
                                                       int64_t col) const {
  const std::optional<std::vector<ops::Number>> own = ops::block_of(part, row, col);
  const size_t length = static_cast<size_t>(part.row_sizes()[row]) * part.col_sizes()[col];
  std::vector<ops::Number> block = own.value_or(std::vector<ops::Number>(length));
  block.emplace_back(own ? 1 : 0);
  add_up(block);
  if (block.back() == 0.0) return std::nullopt;
  block.pop_back();
  return block;
}

std::vector<ops::Number> Grid::diagonal_of(const Matrix& part) const {
  std::vector<ops::Number> diagonal = ops::diagonal_of(part);
  add_up(diagonal);
  return diagonal;
}

// Each rank multiplies by its part, the first adds beta y, and the results are summed.
void Grid::multiply_dense(ops::Number alpha, const ops::Operand& a, ops::Strided<const void> x,
                          ops::Number beta, ops::Strided<void> y, int64_t columns) const {
  const Queue& queue = a.matrix.queue();
  const Type type = a.matrix.type();
  const ops::SharedPartition& rows =
      a.transposed ? a.matrix.pattern()->cols : a.matrix.pattern()->rows;
  ops::multiply_dense(alpha, a, x, ranks_->rank() == 0 ? beta : 0, y, columns);
  const ops::DenseArray array(queue, type, y, rows->side, columns, true);
  const std::vector<int> widths(columns, 1);
  const Matrix own =
      array.collect(ops::full_pattern(queue, {rows, ops::partition_of(queue, widths)}));
  // Nothing else has seen these values yet.
  algebra_.add_up(queue, type, const_cast<void*>(own.values()), own.length());
  array.spread(own);
  array.write_back();
}

ops::Bounds Grid::gershgorin_bounds(const Matrix& part) const {
  const std::vector<ops::Number> centres = diagonal_of(part);
  const std::vector<double> sums = algebra_.whole_row_sums(part);
  if (sums.empty()) return {0, 0};
  double left = -HUGE_VAL;
  double right = -HUGE_VAL;
  for (size_t row = 0; row < sums.size(); ++row) {
    const double radius = sums[row] - std::abs(centres[row]);
    left = kernel::larger_or_nan(left, radius - centres[row].real());
    right = kernel::larger_or_nan(right, radius + centres[row].real());
  }
  return {-left, right};
}

ops::Bounds Grid::checked_lanczos_bounds(const Matrix& part, double tolerance,
                                         int most_steps) const {
  const double largest = algebra_.norm(part, ops::Norm::kLargestElement);
  check_symmetry(part, Symmetry::kHermitian, "the matrix for Lanczos's bounds",
                 ops::slack_for_lanczos(tolerance, largest));
  const int exponent = ops::even_exponent_near(largest);
  const ops::Bounds found = algebra_.lanczos_bounds(ops::times_power_of_two(part, -exponent),
                                                    std::ldexp(tolerance, -exponent), most_steps);
  return {std::ldexp(found.lower, exponent), std::ldexp(found.upper, exponent), found.converged};
}

}  // namespace smmforge::distributed
