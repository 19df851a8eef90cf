#include "runtime/ops/dense/matrix.hpp"

#include <numeric>

namespace smmforge::ops {
namespace {

void move_tiles(const DenseMatrix& matrix, std::span<const dense::Tile> tiles, void* packed,
                bool collects) {
  const dense::View whole = matrix.view();
  const dense::View column{static_cast<double*>(packed), whole.down, 0, whole.is_complex};
  matrix.queue().each(dense::family(), dense::MoveTiles{tiles.data(), whole, column, collects},
                      std::ssize(tiles), kernel::kWarpSize);
}

// The lower triangle of the transpose is the upper triangle of the matrix.
void fill_other_triangle(const DenseMatrix& a, Triangle kept, bool clears) {
  check_square(a, "filling a triangle");
  a.each_strip(dense::FillLower{
      .strips = {}, .a = DenseFactor(a, kept == Triangle::kLower).view(), .clears = clears});
}

}  // namespace

DenseMatrix::DenseMatrix(const Queue& queue, Type type, int64_t rows, int64_t cols)
    : queue_(queue), type_(type), rows_(rows), cols_(cols), stride_(std::max<int64_t>(rows, 1)) {
  constexpr int64_t kLongestSide = 1 << 29;
  if (!is_double(type)) refuse("a dense matrix must be f64 or c128, but is {}", name_of(type));
  if (std::min(rows, cols) < 0 || std::max(rows, cols) > kLongestSide)
    refuse("a dense matrix is {} by {}, but its sides must be from 0 to 2^29", rows, cols);
  memory_ = std::make_shared<Buffer>(queue.allocate(rows * cols * size_of(type), queue.lifetime));
  data_ = memory_->as<char>();
}

DenseMatrix DenseMatrix::constant(const Queue& queue, Type type, int64_t rows, int64_t cols,
                                  double diagonal) {
  DenseMatrix made(queue, type, rows, cols);
  if (diagonal == 0) {
    queue.backend().clear(made.data(), rows * cols * size_of(type), queue.stream);
  } else {
    scale_and_shift(made, 0, diagonal);
  }
  return made;
}

DenseMatrix DenseMatrix::from_host(const Queue& queue, Type type, int64_t rows, int64_t cols,
                                   const void* values) {
  DenseMatrix made(queue, type, rows, cols);
  Storage::upload(queue, made.data(), values, rows * cols * size_of(type));
  return made;
}

void DenseMatrix::to_host(void* values) const {
  if (is_empty()) return;
  const DenseMatrix packed = stride_ == rows_ ? *this : duplicate(*this);
  queue_.backend().download(values, packed.data(), rows_ * cols_ * size_of(type_), queue_.stream);
}

DenseMatrix DenseMatrix::part(int64_t first_row, int64_t first_col, int64_t rows,
                              int64_t cols) const {
  if (std::min({first_row, first_col, rows, cols}) < 0 || first_row + rows > rows_ ||
      first_col + cols > cols_) {
    refuse("a part of {} by {} at ({}, {}) is not within a matrix of {} by {}", rows, cols,
           first_row, first_col, rows_, cols_);
  }
  DenseMatrix inner = *this;
  inner.rows_ = rows;
  inner.cols_ = cols;
  if (!inner.is_empty()) inner.data_ += (first_row + first_col * stride_) * size_of(type_);
  return inner;
}

dense::View DenseMatrix::view() const {
  const Index width = is_complex(type_) ? 2 : 1;
  return {static_cast<double*>(data()), width, width * stride_, is_complex(type_)};
}

dense::View DenseFactor::view() const {
  dense::View seen = matrix.view();
  if (transposed) std::swap(seen.down, seen.across);
  seen.conjugated = conjugated;
  return seen;
}

void check_square(const DenseMatrix& a, const char* operation) {
  if (a.rows() != a.cols())
    refuse("{} needs a square matrix, but has one of {} by {}", operation, a.rows(), a.cols());
}

void check_types(const DenseMatrix& a, const DenseMatrix& b, const char* operation) {
  if (a.type() != b.type())
    refuse("{} has matrices of {} and of {}", operation, name_of(a.type()), name_of(b.type()));
}

void assign(const DenseMatrix& to, const DenseFactor& from, Number alpha, Number beta) {
  if (to.rows() != from.rows() || to.cols() != from.cols()) {
    refuse("a matrix of {} by {} cannot be assigned to one of {} by {}", from.rows(), from.cols(),
           to.rows(), to.cols());
  }
  check_types(to, from.matrix, "an assignment");
  to.each_strip(dense::Assign{{}, to.view(), from.view(), scaling_of(alpha, beta)});
}

void scale_and_shift(const DenseMatrix& a, Number factor, double shift) {
  a.each_strip(dense::Assign{{}, a.view(), {}, scaling_of(0, factor), shift});
}

DenseMatrix duplicate(const DenseFactor& from) {
  DenseMatrix made(from.matrix.queue(), from.matrix.type(), from.rows(), from.cols());
  assign(made, from);
  return made;
}

void make_hermitian(const DenseMatrix& a, Triangle from) { fill_other_triangle(a, from, false); }

void keep_triangle(const DenseMatrix& a, Triangle kept) { fill_other_triangle(a, kept, true); }

void scale_columns(const DenseMatrix& a, std::span<const double> factors) {
  if (std::ssize(factors) != a.cols())
    refuse("there are {} factors for {} columns", factors.size(), a.cols());
  Storage storage(a.queue(), Lifetime::kCall);
  a.each_strip(dense::ScaleColumns{{}, a.view(), storage.copy_of(factors)});
}

void make_last_row_real(const DenseMatrix& a) {
  if (!is_complex(a.type()) || a.is_empty()) return;
  const DenseMatrix last = duplicate(a.part(a.rows() - 1, 0, 1, a.cols()));
  a.each_strip(dense::AlignPhases{{}, a.view(), last.view()});
}

double largest_element(const DenseMatrix& a) {
  const DenseMatrix maxima(a.queue(), Type::kF64, a.cols(), 1);
  a.queue().each(dense::family(),
                 dense::ColumnMaxima{static_cast<int>(a.rows()), a.view(), maxima.view().data},
                 a.cols(), kernel::kWarpSize);
  std::vector<double> each(a.cols());
  maxima.to_host(each.data());
  return std::accumulate(each.begin(), each.end(), 0.0, kernel::larger_or_nan);
}

void spread_tiles(const DenseMatrix& to, std::span<const dense::Tile> tiles, const void* packed) {
  move_tiles(to, tiles, const_cast<void*>(packed), false);
}

void collect_tiles(const DenseMatrix& from, std::span<const dense::Tile> tiles, void* packed) {
  move_tiles(from, tiles, packed, true);
}

}  // namespace smmforge::ops
