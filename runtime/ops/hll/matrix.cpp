#include "runtime/ops/hll/matrix.hpp"

#include "runtime/ops/validate.hpp"

namespace smmforge::ops {
namespace {

constexpr int kLargestHack = 1 << 16;
constexpr int kMostRows = INT32_MAX - kLargestHack;

// A caller's array where the back end can read it.
class ReachableArray {
 public:
  ReachableArray(const Context& context, const void* array, size_t bytes, bool on_host,
                 Stream stream)
      : copy_(on_host && context.on_gpu()
                  ? context.backend->copy_of(array, bytes, Life::kCall, stream)
                  : Buffer()),
        pointer_(copy_.as() != nullptr ? copy_.as() : array) {}

  template <class T = void>
  const T* as() const {
    return static_cast<const T*>(pointer_);
  }

 private:
  Buffer copy_;
  const void* pointer_;
};

}  // namespace

HllMatrix::HllMatrix(const Context& context, const CooEntries& coo, Stream stream)
    : shape_(coo), place_(context.backend->place(stream)) {
  Backend& backend = *context.backend;
  hll::Coordinates input{.count = within(coo.count, 0, INT32_MAX - 1, "count"),
                         .rows = within(coo.rows, 0, kMostRows, "rows"),
                         .cols = within(coo.cols, 0, INT32_MAX, "cols"),
                         .index_base = within(coo.index_base, 0, 1, "index_base"),
                         .hack_size = within(coo.hack_size, 1, kLargestHack, "hack_size")};
  check_values(context, coo.values, coo.on_host);
  if (coo.count > 0) {
    check_indices(coo.row_indices, "row_indices");
    check_indices(coo.col_indices, "col_indices");
  }
  if (backend.is_capturing(stream)) refuse("a conversion cannot be captured in a CUDA graph");
  const ReachableArray rows(context, coo.row_indices, coo.count * sizeof(int), coo.on_host, stream);
  const ReachableArray cols(context, coo.col_indices, coo.count * sizeof(int), coo.on_host, stream);
  input.row_indices = rows.as<int>();
  input.col_indices = cols.as<int>();

  pattern_ =
      context.on_gpu() ? pattern_on_gpu(backend, input, stream) : pattern_on_cpu(backend, input);
  check_pattern(backend, input, stream);
  diagonals_ = backend.allocate_ints(input.rows, Life::kKept, stream);
  columns_ = backend.allocate_ints(slots(), Life::kKept, stream);
  values_ = backend.allocate(slots() * size_of(type()), Life::kKept, stream);
  backend.clear(diagonals_.as(), input.rows * sizeof(int), stream);
  fill(context, input.col_indices, coo.values, coo.on_host, stream);
}

void HllMatrix::refresh(const Context& context, const void* values, bool on_host, Stream stream) {
  check_place(context, place_, stream, "the matrix");
  check_values(context, values, on_host);
  fill(context, nullptr, values, on_host, stream);
}

Source HllMatrix::multiply(const Context& context, std::complex<double> alpha, const void* x,
                           std::complex<double> beta, void* y, Stream stream) const {
  check_place(context, place_, stream, "the matrix");
  if (shape_.rows == 0) return Source::kGeneric;
  if (entries() > 0 && alpha != 0.0) check_array(context, x, type(), "x");
  check_array(context, y, type(), "y");
  check_apart({x, shape_.cols * size_of(type()), "x"}, {y, shape_.rows * size_of(type()), "y"});
  hll::Arguments args{.matrix = view(),
                      .x = x,
                      .y = y,
                      .alpha = {alpha.real(), alpha.imag()},
                      .beta = {beta.real(), beta.imag()}};
  Buffer piece_sums;
  if (args.matrix.pieces > 0 && alpha != 0.0) {
    piece_sums = context.backend->allocate(size_t{1} * args.matrix.pieces * size_of(type()),
                                           Life::kCall, stream);
    args.piece_sums = piece_sums.as();
    context.backend->launch(hll::problem(hll::Operation::kSumPieces, type()), args, stream);
  }
  const auto problem =
      hll::problem(hll::Operation::kMultiply, type(), hll::rows_of(entries(), shape_.rows));
  return context.run(problem, args, stream, multiply_add_flops(type()) * entries());
}

void HllMatrix::read(const Context& context, const HllArrays& to, Stream stream) const {
  check_place(context, place_, stream, "the matrix");
  const hll::Matrix m = view();
  const auto copy = [&](void* host, const void* from, int64_t count, size_t bytes = sizeof(int)) {
    if (host != nullptr) context.backend->download(host, from, count * bytes, stream);
  };
  copy(to.row_lengths, m.lengths, m.rows);
  copy(to.row_starts, m.starts, m.rows + 1L);
  copy(to.hack_offsets, m.hack_offsets, hacks() + 1);
  copy(to.diagonals, m.diagonals, m.rows);
  copy(to.columns, m.columns, slots());
  copy(to.values, m.values, slots(), size_of(type()));
}

hll::Matrix HllMatrix::view() const {
  return {.lengths = pattern_.lengths.as<int>(),
          .hack_offsets = pattern_.hack_offsets.as<int>(),
          .starts = pattern_.starts.as<int>(),
          .diagonals = diagonals_.as<int>(),
          .columns = columns_.as<int>(),
          .values = values_.as(),
          .piece_starts = pattern_.piece_starts.as<int>(),
          .piece_rows = pattern_.piece_rows.as<int>(),
          .rows = static_cast<int>(shape_.rows),
          .hack_size = static_cast<int>(shape_.hack_size),
          .longest_row = pattern_.summary.longest_row,
          .head = pattern_.head,
          .pieces = pattern_.summary.pieces};
}

void HllMatrix::check_values(const Context& context, const void* values, bool on_host) const {
  const Type part = is_double(type()) ? Type::kF64 : Type::kF32;
  if (shape_.count > 0) check_array(context, values, on_host ? part : type(), "values");
}

void HllMatrix::check_pattern(Backend& backend, const hll::Coordinates& input,
                              Stream stream) const {
  const auto entry = [&](int place) {
    std::array<int, 2> position{};
    backend.download(position.data(), input.row_indices + place - 1, sizeof(int), stream);
    backend.download(&position[1], input.col_indices + place - 1, sizeof(int), stream);
    return text("entry {} at ({}, {})", place - 1 + input.index_base, position[0], position[1]);
  };
  const auto& summary = pattern_.summary;
  if (summary.out_of_range != 0) {
    refuse("{} is out of range for a {}-based matrix of {} x {}", entry(summary.out_of_range),
           input.index_base, input.rows, input.cols);
  }
  if (summary.duplicate != 0 && shape_.duplicates == Duplicates::kError)
    refuse("{} is a duplicate", entry(summary.duplicate));
  if (slots() > INT32_MAX) {
    refuse("the padded size of {} slots overflows 32 bits; use a smaller hack size than {}",
           slots(), input.hack_size);
  }
}

void HllMatrix::fill(const Context& context, const int* columns, const void* values, bool on_host,
                     Stream stream) {
  if (slots() == 0) return;
  const ReachableArray copy(context, values, shape_.count * size_of(type()), on_host, stream);
  const hll::Arguments args{.matrix = view(),
                            .input = {.columns = columns,
                                      .values = copy.as(),
                                      .order = pattern_.order.as<int>(),
                                      .firsts = pattern_.firsts.as<int>(),
                                      .index_base = shape_.index_base,
                                      .adds = shape_.duplicates == Duplicates::kAdd ? 1 : 0}};
  context.run(hll::problem(hll::Operation::kFill, type()), args, stream);
}

}  // namespace smmforge::ops
