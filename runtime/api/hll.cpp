// The C entry points of hacked-ELLPACK matrices.
#include "runtime/api/boundary.hpp"
#include "runtime/ops/hll/pattern.hpp"

struct smmforge_hll {
  smmforge_coo shape;  // as it was given, less the arrays
  uint64_t place;
  smmforge::hll::Pattern pattern;
  smmforge::Buffer diagonals = {};
  smmforge::Buffer columns = {};
  smmforge::Buffer values = {};

  smmforge::Type type() const { return static_cast<smmforge::Type>(shape.type); }
  int64_t slots() const { return pattern.summary.widths * shape.hack_size; }

  smmforge::hll::Matrix matrix() const {
    return {pattern.lengths.as<int>(),
            pattern.hack_offsets.as<int>(),
            pattern.starts.as<int>(),
            diagonals.as<int>(),
            columns.as<int>(),
            values.as(),
            pattern.piece_starts.as<int>(),
            pattern.piece_rows.as<int>(),
            static_cast<int>(shape.rows),
            static_cast<int>(shape.hack_size),
            pattern.summary.longest_row,
            pattern.head,
            pattern.summary.pieces};
  }
};

namespace smmforge {
namespace {

constexpr int kLargestHack = 1 << 16;
constexpr int kMostRows = INT32_MAX - kLargestHack;

// A caller's array where the back end can read it.
class Reachable {
 public:
  Reachable(const smmforge_context& context, const void* array, size_t bytes, bool on_host,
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

const smmforge_hll& usable(const smmforge_context* context, const smmforge_hll* hll,
                           Stream stream) {
  check_place(required(context, "context"), required(hll, "hll").place, stream, "the matrix");
  return *hll;
}

void check_values(const smmforge_context& context, const smmforge_coo& coo, const void* values,
                  bool on_host) {
  const Type type = checked_type(coo.type);
  const Type part = is_double(type) ? Type::kF64 : Type::kF32;
  if (coo.count > 0) check_array(context, values, on_host ? part : type, "values");
}

void fill(const smmforge_context& context, const smmforge_hll& hll, const int* columns,
          const void* values, bool on_host, Stream stream) {
  if (hll.slots() == 0) return;
  const Reachable copy(context, values, hll.shape.count * size_of(hll.type()), on_host, stream);
  hll::Arguments args{};
  args.matrix = hll.matrix();
  args.input = {columns,
                copy.as(),
                hll.pattern.order.as<int>(),
                hll.pattern.firsts.as<int>(),
                hll.shape.index_base,
                hll.shape.duplicates == SMMFORGE_DUPLICATES_ADD ? 1 : 0};
  context.run(hll::problem(hll::Operation::kFill, hll.type()), args, stream, 0);
}

void check_pattern(Backend& backend, const smmforge_hll& hll, const hll::Coordinates& input,
                   Stream stream) {
  const auto entry = [&](int place) {
    std::array<int, 2> position{};
    backend.download(position.data(), input.row_indices + place - 1, sizeof(int), stream);
    backend.download(&position[1], input.col_indices + place - 1, sizeof(int), stream);
    return text("entry {} at ({}, {})", place - 1 + input.index_base, position[0], position[1]);
  };
  const auto& summary = hll.pattern.summary;
  if (summary.out_of_range != 0) {
    refuse("{} is out of range for a {}-based matrix of {} x {}", entry(summary.out_of_range),
           input.index_base, input.rows, input.cols);
  }
  if (summary.duplicate != 0 && hll.shape.duplicates == SMMFORGE_DUPLICATES_ERROR)
    refuse("{} is a duplicate", entry(summary.duplicate));
  if (hll.slots() > INT32_MAX) {
    refuse("the padded size of {} slots overflows 32 bits; use a smaller hack size than {}",
           hll.slots(), input.hack_size);
  }
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_hll_create(smmforge_context* context, const smmforge_coo* coo,
                                    void* stream, smmforge_hll** hll) {
  using namespace smmforge;
  return guarded([&] {
    required(hll, "hll") = nullptr;
    Backend& backend = *required(context, "context").backend;
    auto given = read_struct(coo, "coo");
    given.hack_size =
        given.hack_size == 0 ? 32 : within(given.hack_size, 1, kLargestHack, "hack_size");
    hll::Coordinates input{nullptr,
                           nullptr,
                           within(given.count, 0, INT32_MAX - 1, "count"),
                           within(given.rows, 0, kMostRows, "rows"),
                           within(given.cols, 0, INT32_MAX, "cols"),
                           within(given.index_base, 0, 1, "index_base"),
                           static_cast<int>(given.hack_size)};
    within(given.duplicates, 0, SMMFORGE_DUPLICATES_ERROR, "duplicates");
    const bool on_host = given.on_host != 0;
    check_values(*context, given, given.values, on_host);
    if (given.count > 0) {
      check_indices(given.row_indices, "row_indices");
      check_indices(given.col_indices, "col_indices");
    }
    if (backend.is_capturing(stream)) refuse("a conversion cannot be captured in a CUDA graph");
    const Reachable rows(*context, given.row_indices, given.count * sizeof(int), on_host, stream);
    const Reachable cols(*context, given.col_indices, given.count * sizeof(int), on_host, stream);
    input.row_indices = rows.as<int>();
    input.col_indices = cols.as<int>();

    auto made = std::make_unique<smmforge_hll>(
        smmforge_hll{given, backend.place(stream),
                     context->on_gpu() ? pattern_on_gpu(backend, input, stream)
                                       : pattern_on_cpu(backend, input)});
    check_pattern(backend, *made, input, stream);
    made->diagonals = backend.allocate_ints(input.rows, Life::kKept, stream);
    made->columns = backend.allocate_ints(made->slots(), Life::kKept, stream);
    made->values = backend.allocate(made->slots() * size_of(made->type()), Life::kKept, stream);
    backend.clear(made->diagonals.as(), input.rows * sizeof(int), stream);
    fill(*context, *made, input.col_indices, given.values, on_host, stream);
    *hll = made.release();
  });
}

void smmforge_hll_destroy(smmforge_hll* hll) { delete hll; }

smmforge_status smmforge_hll_refresh(smmforge_context* context, smmforge_hll* hll,
                                     const void* values, int32_t on_host, void* stream) {
  using namespace smmforge;
  return guarded([&] {
    const smmforge_hll& matrix = usable(context, hll, stream);
    check_values(*context, matrix.shape, values, on_host != 0);
    fill(*context, matrix, nullptr, values, on_host != 0, stream);
  });
}

smmforge_status smmforge_hll_sizes(const smmforge_hll* hll, int64_t* entries, int64_t* hacks,
                                   int64_t* slots) {
  using namespace smmforge;
  return guarded([&] {
    const smmforge_coo& shape = required(hll, "hll").shape;
    if (entries != nullptr) *entries = hll->pattern.summary.entries;
    if (hacks != nullptr) *hacks = kernel::ceil_div(shape.rows, shape.hack_size);
    if (slots != nullptr) *slots = hll->slots();
  });
}

smmforge_status smmforge_hll_read(smmforge_context* context, const smmforge_hll* hll,
                                  const smmforge_hll_arrays* arrays, void* stream) {
  using namespace smmforge;
  return guarded([&] {
    const hll::Matrix m = usable(context, hll, stream).matrix();
    const auto to = read_struct(arrays, "arrays");
    const auto read = [&](void* host, const void* from, int64_t count, size_t bytes = sizeof(int)) {
      if (host != nullptr) context->backend->download(host, from, count * bytes, stream);
    };
    read(to.row_lengths, m.lengths, m.rows);
    read(to.row_starts, m.starts, m.rows + 1L);
    read(to.hack_offsets, m.hack_offsets, kernel::ceil_div(m.rows, m.hack_size) + 1L);
    read(to.diagonals, m.diagonals, m.rows);
    read(to.columns, m.columns, hll->slots());
    read(to.values, m.values, hll->slots(), size_of(hll->type()));
  });
}

smmforge_status smmforge_hll_multiply(smmforge_context* context, const smmforge_hll* hll,
                                      const void* alpha, const void* x, const void* beta, void* y,
                                      void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const Type type = usable(context, hll, stream).type();
    const int entries = hll->pattern.summary.entries;
    if (hll->shape.rows == 0) return report(source, Source::kGeneric);
    if (entries > 0) check_array(*context, x, type, "x");
    check_array(*context, y, type, "y");
    check_apart({x, hll->shape.cols * size_of(type), "x"},
                {y, hll->shape.rows * size_of(type), "y"});
    const auto a = scalar_at(alpha, type, 1);
    const auto b = scalar_at(beta, type, 0);
    hll::Arguments args{hll->matrix(),       {}, x, y, nullptr, {a.real(), a.imag()},
                        {b.real(), b.imag()}};
    Buffer piece_sums;
    if (args.matrix.pieces > 0) {
      piece_sums = context->backend->allocate(size_t{1} * args.matrix.pieces * size_of(type),
                                              Life::kCall, stream);
      args.piece_sums = piece_sums.as();
      context->backend->launch(hll::problem(hll::Operation::kSumPieces, type), args, stream);
    }
    const auto problem =
        hll::problem(hll::Operation::kMultiply, type, hll::rows_of(entries, hll->shape.rows));
    report(source, context->run(problem, args, stream, multiply_add_flops(type) * entries));
  });
}
