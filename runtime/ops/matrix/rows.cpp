#include "runtime/ops/matrix/rows.hpp"

#include <bit>

#include "runtime/ops/matrix/algebra.hpp"
#include "runtime/ops/matrix/dense.hpp"
#include "runtime/ops/matrix/multiply.hpp"

namespace smmforge::ops {
namespace {

int slices_for(const Queue& queue, const Pattern& pattern) {
  constexpr int64_t kThreadsToFillAGpu = 1 << 19;
  if (!queue.context->on_gpu()) return 1;
  const int64_t wanted = kThreadsToFillAGpu / std::max<int64_t>(pattern.rows->side, 1);
  return static_cast<int>(std::max<int64_t>(
      1, std::min<int64_t>(wanted, pattern.count / std::max(pattern.rows->count(), 1))));
}

void multiply_columns(Number alpha, const Operand& a, const Strided<void>& x, Number beta,
                      const Strided<void>& y, int64_t columns) {
  const Type type = a.matrix.type();
  const auto column = [&](const Strided<void>& array, int64_t number) {
    return static_cast<char*>(array.data) + number * array.col_stride * size_of(type);
  };
  const RowSums sums(a);
  for (int64_t j = 0; j < columns; ++j) {
    const bool reads = alpha != 0.0 && a.matrix.length() > 0;
    a.matrix.queue().each(
        elementwise::family(),
        elementwise::RowTotals{
            .slices = reads ? sums.find(column(x, j), x.row_stride) : elementwise::Slices{},
            .scaling = scaling_of(alpha, beta),
            .y = column(y, j),
            .stride = y.row_stride},
        a.view().rows()->side, sums.lanes(), type);
  }
}

// As a product of matrices, which reads A once for many columns.
void multiply_panels(Number alpha, const Operand& a, const DenseArray& x, Number beta,
                     const DenseArray& y, int64_t columns) {
  constexpr int64_t kWidth = 32;
  const Queue& queue = a.matrix.queue();
  std::vector<int> widths;
  for (int64_t left = columns; left > 0; left -= kWidth)
    widths.push_back(static_cast<int>(std::min(left, kWidth)));
  const SharedPartition panels = partition_of(queue, widths);
  ProductOptions options{.alpha = alpha, .beta = beta};
  if (beta != 0.0) options.c = y.collect(full_pattern(queue, {a.view().rows(), panels}));
  y.spread(multiply(a, x.collect(full_pattern(queue, {a.view().cols(), panels})), options));
}

}  // namespace

RowSums::RowSums(const Operand& a)
    : matrix_(a.matrix),
      listing_(matrix_.queue(), a.view()),
      side_(static_cast<int>(listing_.rows()->side)),
      slices_(slices_for(matrix_.queue(), *listing_.pattern)),
      sums_(matrix_.queue().scratch<elementwise::Pair>(int64_t{side_} * slices_)) {}

elementwise::Slices RowSums::find(const void* x, int64_t x_stride) const {
  matrix_.queue().each(elementwise::family(),
                       elementwise::RowSlices{.rows = rows_of(*listing_.pattern),
                                              .source = listing_.source(matrix_.values()),
                                              .slices = slices_,
                                              .sums = sums_.as<elementwise::Pair>(),
                                              .col_firsts = listing_.cols()->firsts,
                                              .x = x,
                                              .x_stride = x_stride},
                       int64_t{side_} * slices_, 1, matrix_.type());
  return {sums_.as<elementwise::Pair>(), slices_, side_};
}

int RowSums::lanes() const {
  return static_cast<int>(std::bit_floor<unsigned>(std::clamp(slices_ / 4, 1, 8)));
}

void multiply_dense(Number alpha, const Operand& a, Strided<const void> x, Number beta,
                    Strided<void> y, int64_t columns) {
  constexpr int kFewColumns = 4;
  const Queue& queue = a.matrix.queue();
  const Type type = a.matrix.type();
  check_number(alpha, type, "alpha");
  check_number(beta, type, "beta");
  if (columns < 0 || columns > INT32_MAX) refuse("there are {} dense columns", columns);
  const DenseArray in(queue, type, x, a.view().cols()->side, columns, true);
  const DenseArray out(queue, type, y, a.view().rows()->side, columns, beta != 0.0);
  columns <= kFewColumns ? multiply_columns(alpha, a, in.view(), beta, out.view(), columns)
                         : multiply_panels(alpha, a, in, beta, out, columns);
  out.write_back();
}

}  // namespace smmforge::ops
