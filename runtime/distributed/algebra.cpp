#include "runtime/distributed/algebra.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace smmforge::distributed {
namespace {

// Of the magnitudes in each row.
std::vector<double> row_sums(const Matrix& general, ThreadPool& threads) {
  const std::vector<int>& sizes = general.row_sizes();
  std::vector<int64_t> firsts(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), firsts.begin(), int64_t{0});
  std::vector<double> sums(general.rows());
  const int words = words_in(general.type());
  const HeldBlocks held = download(general, threads);
  for (const Block& block : held.blocks) {
    const double* value = block.values;
    for (int j = 0; j < general.col_sizes()[block.col]; ++j) {
      for (int i = 0; i < sizes[block.row]; ++i, value += words)
        sums[firsts[block.row] + i] +=
            words == 2 ? std::hypot(value[0], value[1]) : std::abs(*value);
    }
  }
  return sums;
}

double largest_or_nan(const std::vector<double>& values) {
  double most = 0;
  for (const double value : values) most = value > most || std::isnan(value) ? value : most;
  return most;
}

// The Euclidean length. A power of two keeps the squares within range, and changes no digit.
double length_of(const std::vector<double>& values) {
  const double most = largest_or_nan(values);
  if (most == 0 || !std::isfinite(most)) return most;
  const int exponent = std::ilogb(most);
  double squares = 0;
  for (const double value : values) squares += std::pow(std::ldexp(value, -exponent), 2);
  return std::ldexp(std::sqrt(squares), exponent);
}

}  // namespace

DistributedAlgebra::DistributedAlgebra(const Ranks& ranks, ThreadPool& threads, double panel_words,
                                       bool is_frugal)
    : ranks_(ranks), threads_(threads), panel_words_(panel_words), is_frugal_(is_frugal) {
  for (int cols = 1; cols * cols <= ranks.size(); ++cols) {
    if (ranks.size() % cols == 0) grid_cols_ = cols;
  }
  grid_rows_ = ranks.size() / grid_cols_;
}

std::vector<int> DistributedAlgebra::dealt(const std::vector<int>& sizes, int parts) {
  std::vector<int64_t> loads(parts);
  std::vector<int> part_of;
  part_of.reserve(sizes.size());
  for (const int size : sizes) {
    part_of.push_back(static_cast<int>(std::ranges::min_element(loads) - loads.begin()));
    loads[part_of.back()] += size;
  }
  return part_of;
}

Matrix DistributedAlgebra::general_form(const ops::Operand& operand) {
  const bool is_plain = !operand.transposed && !operand.conjugated;
  if (is_plain && operand.matrix.symmetry() == Symmetry::kGeneral) return operand.matrix;
  return ops::sum({{1, operand}}, {.symmetry = Symmetry::kGeneral});
}

std::function<int(const Block&)> DistributedAlgebra::owners(const Shape& shape) const {
  return [this, &shape, grid_row = dealt(shape.row_sizes, grid_rows_),
          grid_col = dealt(shape.col_sizes, grid_cols_)](const Block& block) {
    const auto [row, col] = shape.computed(block.row, block.col);
    return owner(grid_row[row], grid_col[col]);
  };
}

Matrix DistributedAlgebra::own_part(const Queue& queue, const Shape& shape,
                                    const Blocks& blocks) const {
  HeldBlocks own = send_to_owners(ranks_, shape, blocks, owners(shape), threads_);
  return upload(queue, shape, std::move(own.blocks), threads_);
}

Matrix DistributedAlgebra::sum(const std::vector<ops::Term>& terms,
                               const ops::SumOptions& options) const {
  const Symmetry symmetry = options.symmetry.value_or(ops::kept_symmetry(terms, options.shift));
  std::vector<ops::Term> matched = terms;
  for (ops::Term& term : matched) {
    const Symmetry own = term.operand.matrix.symmetry();
    if (own == symmetry && (own != Symmetry::kGeneral || !term.operand.transposed)) continue;
    // Its blocks, once mirrored or transposed, belong to other ranks.
    const Matrix moved = ops::sum({{1, term.operand}}, {.symmetry = symmetry});
    term.operand = own_part(moved.queue(), Shape::of(moved), download(moved, threads_).blocks);
  }
  if (options.shift != 0.0) {
    const ops::PatternView view = matched.front().operand.view();
    ops::check_same(*view.rows(), "block rows of a shifted matrix", *view.cols(), "block columns");
    matched.push_back({options.shift, identity(matched.front().operand.matrix, symmetry, 1)});
  }
  return ops::sum(matched, {.filter = options.filter, .symmetry = symmetry});
}

Matrix DistributedAlgebra::identity(const Matrix& like, Symmetry symmetry, double factor) const {
  const std::vector<int>& sizes = like.row_sizes();
  const std::vector<int> grid_row = dealt(sizes, grid_rows_);
  const std::vector<int> grid_col = dealt(sizes, grid_cols_);
  const int words = words_in(like.type());
  std::map<int, std::vector<double>> of_size;
  Blocks blocks;
  for (int row = 0; row < std::ssize(sizes); ++row) {
    if (owner(grid_row[row], grid_col[row]) != ranks_.rank()) continue;
    const size_t size = sizes[row];
    std::vector<double>& values =
        of_size.try_emplace(sizes[row], size * size * words).first->second;
    for (size_t i = 0; i < size; ++i) values[(i * size + i) * words] = factor;
    blocks.push_back({row, row, values.data()});
  }
  return upload(like.queue(), {sizes, sizes, symmetry, like.type()}, std::move(blocks), threads_);
}

// Each rank adds in the same order, so all get the same bits and take the same branches.
double DistributedAlgebra::total(double own) const {
  const std::vector<double> all = ranks_.gather({&own, 1});
  return std::accumulate(all.begin(), all.end(), 0.0);
}

ops::Number DistributedAlgebra::total(ops::Number own, Type type) const {
  const double real = total(own.real());
  return {real, is_complex(type) ? total(own.imag()) : 0};
}

double DistributedAlgebra::largest(double own) const {
  return largest_or_nan(ranks_.gather({&own, 1}));
}

ops::Number DistributedAlgebra::complex_trace(const Matrix& matrix) const {
  return total(ops::trace(matrix), matrix.type());
}

ops::Number DistributedAlgebra::complex_dot(const Matrix& x, const Matrix& y) const {
  if (x.symmetry() == y.symmetry()) return total(ops::dot(x, y), x.type());
  const ops::SumOptions general{.symmetry = Symmetry::kGeneral};
  const Matrix general_x = sum({{1, x}}, general);
  return complex_dot(general_x, sum({{1, y}}, general));
}

double DistributedAlgebra::norm(const Matrix& matrix, ops::Norm kind) const {
  if (kind == ops::Norm::kFrobenius) {
    const double own = ops::norm(matrix);
    return length_of(ranks_.gather({&own, 1}));
  }
  if (kind == ops::Norm::kLargestElement) return largest(ops::norm(matrix, kind));
  return largest(largest_or_nan(whole_row_sums(matrix)));
}

std::vector<double> DistributedAlgebra::whole_row_sums(const Matrix& matrix) const {
  std::vector<double> sums = row_sums(general_form(matrix), threads_);
  ranks_.sum(sums);
  return sums;
}

std::vector<double> DistributedAlgebra::apply(const Matrix& m, std::span<const double> x) const {
  std::vector<double> y = Algebra::apply(m, x);
  ranks_.sum(y);
  return y;
}

// Every rank has all of each vector.
ops::Bounds DistributedAlgebra::lanczos_bounds(const Matrix& matrix, double tolerance,
                                               int most_steps) const {
  return ops::lanczos_bounds(matrix, tolerance, most_steps, [&](void* y) {
    add_up(matrix.queue(), matrix.type(), y, matrix.rows());
  });
}

void DistributedAlgebra::add_up(const Queue& queue, Type type, void* values, int64_t count) const {
  const auto in_parts = [&]<class Real>(Real) {
    std::vector<Real> parts(count * words_in(type));
    const size_t bytes = parts.size() * sizeof(Real);
    queue.backend().download(parts.data(), values, bytes, queue.stream);
    std::vector<double> sums(parts.begin(), parts.end());
    ranks_.sum(sums);
    parts.assign(sums.begin(), sums.end());
    ops::Storage::upload(queue, values, parts.data(), bytes);
  };
  if (count > 0) is_double(type) ? in_parts(double{}) : in_parts(float{});
}

}  // namespace smmforge::distributed
