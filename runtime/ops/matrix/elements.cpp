#include "runtime/ops/matrix/elements.hpp"

#include <algorithm>
#include <limits>

#include "runtime/ops/matrix/algebra.hpp"
#include "runtime/ops/matrix/rows.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops {
namespace {

template <class T>
std::vector<T> read_array(const Queue& queue, const T* from, size_t count) {
  std::vector<T> copy(count);
  if (count > 0) queue.backend().download(copy.data(), from, count * sizeof(T), queue.stream);
  return copy;
}

// Where a stored block's values begin.
std::optional<Index> stored_offset(const Matrix& matrix, int row, int col) {
  const pattern::Blocks& blocks = matrix.pattern()->blocks;
  const std::vector<int> ends = read_array(matrix.queue(), blocks.lists.starts + row, 2);
  const std::vector<int> cols =
      read_array(matrix.queue(), blocks.lists.keys + ends[0], ends[1] - ends[0]);
  const auto found = std::ranges::find(cols, col);
  if (found == cols.end()) return std::nullopt;
  return matrix.queue().read(blocks.offsets + ends[0] + (found - cols.begin()));
}

// Null for an empty list.
const void* factors_in(Storage& storage, Type type, std::span<const Number> factors, int64_t side,
                       const char* name) {
  if (factors.empty()) return nullptr;
  if (std::ssize(factors) != side)
    refuse("{} has {} factors, but the matrix needs {}", name, factors.size(), side);
  for (const Number factor : factors) check_number(factor, type, name);
  return with_type(type, [&]<class T>(T) -> const void* {
    std::vector<T> typed(factors.size());
    std::ranges::transform(factors, typed.begin(), narrowed<T>);
    return storage.copy_of(typed);
  });
}

// Applies the functor to the blocks that x has in that frame.
Matrix times(const Operand& x, const Operand* y, const Frame& frame, elementwise::Times functor) {
  const Queue& queue = x.matrix.queue();
  const PatternView view = x.view();
  const SharedPattern pattern = united(queue, frame, std::span(&view, 1));
  const auto of_x = look_up(queue, *pattern, view);
  const auto of_y = y != nullptr ? look_up(queue, *pattern, y->view()) : nullptr;
  Buffer values = room_for_values(queue, x.matrix.type(), *pattern);
  functor.blocks = pattern->blocks;
  functor.values = values.as();
  functor.x = {x.matrix.values(), of_x->offsets, view.view()};
  if (y != nullptr) functor.y = {y->matrix.values(), of_y->offsets, y->view().view()};
  each_block(queue, x.matrix.type(), *pattern, functor);
  return {queue, x.matrix.type(), pattern, std::move(values)};
}

// For a real type, Hermitian is symmetric.
Symmetry plain_symmetry(const Matrix& m) {
  const bool is_real_hermitian = !is_complex(m.type()) && m.symmetry() == Symmetry::kHermitian;
  return is_real_hermitian ? Symmetry::kSymmetric : m.symmetry();
}

}  // namespace

std::optional<std::vector<Number>> block_of(const Matrix& matrix, int64_t row, int64_t col) {
  const Pattern& pattern = *matrix.pattern();
  const int i = within(row, 0, pattern.rows->count() - 1, "the block row");
  const int j = within(col, 0, pattern.cols->count() - 1, "the block column");
  const pattern::Reading reading = pattern::View{matrix.symmetry()}.at(i, j);
  const auto offset = reading.flipped() ? stored_offset(matrix, j, i) : stored_offset(matrix, i, j);
  if (!offset) return std::nullopt;
  const int m = pattern.rows->sizes[i];
  const int n = pattern.cols->sizes[j];
  return with_type(matrix.type(), [&]<class T>(T) {
    std::vector<Number> block(static_cast<size_t>(m) * n);
    const std::vector<T> stored =
        read_array(matrix.queue(), static_cast<const T*>(matrix.values()) + *offset, block.size());
    for (int e = 0; e < m * n; ++e) {
      const Number value(stored[reading.place(e, m, n)]);
      const kernel::c128 seen = reading(kernel::c128{value.real(), value.imag()});
      block[e] = {seen.re, seen.im};
    }
    return block;
  });
}

std::vector<Number> diagonal_of(const Matrix& matrix) {
  const Pattern& pattern = *matrix.pattern();
  check_same(*pattern.rows, "block rows of a matrix that must be square", *pattern.cols,
             "block columns");
  const Queue& queue = matrix.queue();
  const Buffer pairs = queue.scratch<elementwise::Pair>(matrix.rows());
  queue.each(elementwise::family(),
             elementwise::Diagonal{.rows = rows_of(pattern),
                                   .source = {matrix.values(), pattern.blocks.offsets},
                                   .pairs = pairs.as<elementwise::Pair>()},
             matrix.rows(), 1, matrix.type());
  return read_array(queue, pairs.as<Number>(), matrix.rows());
}

Matrix converted(const Matrix& matrix, Type type) {
  if (type == matrix.type()) return matrix;
  const Queue& queue = matrix.queue();
  const Pattern& pattern = *matrix.pattern();
  Buffer values = room_for_values(queue, type, pattern);
  each_block(queue, type, pattern,
             elementwise::Convert{.blocks = pattern.blocks,
                                  .values = values.as(),
                                  .from = matrix.values(),
                                  .from_double = is_double(matrix.type()),
                                  .from_complex = is_complex(matrix.type())});
  Matrix result(queue, type, matrix.pattern(), std::move(values));
  if (is_complex(type) == is_complex(matrix.type())) return result;
  Symmetry symmetry = plain_symmetry(result);
  if (is_complex(type) && symmetry == Symmetry::kSymmetric) symmetry = Symmetry::kHermitian;
  return symmetry == result.symmetry() ? result : sum({{1, result}}, {.symmetry = symmetry});
}

Type common_type(Type x, Type y) {
  if (is_double(x) != is_double(y))
    refuse("one matrix is {} and another is {}; convert one of them", name_of(x), name_of(y));
  return is_complex(x) ? x : y;
}

Symmetry elementwise_symmetry(const Matrix& x, const Matrix& y) {
  const auto [first, second] = std::minmax({plain_symmetry(x), plain_symmetry(y)});
  if (first == Symmetry::kGeneral) return first;
  if (second == Symmetry::kHermitian) return first == second ? second : Symmetry::kGeneral;
  return first == second ? Symmetry::kSymmetric : Symmetry::kAntisymmetric;
}

Matrix elementwise_product(const Operand& x, const Operand& y) {
  check_alike(x.matrix, y.matrix);
  const Frame frame{x.view().rows(), x.view().cols(), elementwise_symmetry(x.matrix, y.matrix)};
  check_same(*frame.rows, "block rows of x", *y.view().rows(), "block rows of y");
  check_same(*frame.cols, "block columns of x", *y.view().cols(), "block columns of y");
  return filtered(times(x, &y, frame, {}), std::numeric_limits<double>::denorm_min());
}

Symmetry scaled_symmetry(const Matrix& matrix, std::span<const Number> left,
                         std::span<const Number> right) {
  const bool conjugates = matrix.symmetry() == Symmetry::kHermitian;
  const bool mirror = std::ranges::equal(
      left, right, [&](Number x, Number y) { return x == (conjugates ? std::conj(y) : y); });
  return mirror ? matrix.symmetry() : Symmetry::kGeneral;
}

Matrix scaled(const Matrix& matrix, std::span<const Number> left, std::span<const Number> right) {
  const Pattern& pattern = *matrix.pattern();
  Storage factors(matrix.queue(), Lifetime::kCall);
  return times(matrix, nullptr, {pattern.rows, pattern.cols, scaled_symmetry(matrix, left, right)},
               {.row_factors = factors_in(factors, matrix.type(), left, matrix.rows(), "left"),
                .col_factors = factors_in(factors, matrix.type(), right, matrix.cols(), "right"),
                .row_firsts = pattern.rows->firsts,
                .col_firsts = pattern.cols->firsts});
}

}  // namespace smmforge::ops
