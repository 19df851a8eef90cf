#include "runtime/dropin/cp2k/sparse/dbcsr_product.hpp"

#include "runtime/dropin/cp2k/sparse/task.hpp"

namespace smmforge::cp2k {
namespace {

bool transposes(char letter) {
  if (letter == 'N' || letter == 'n') return false;
  if (std::string_view("TtCc").find(letter) == std::string_view::npos)
    refuse("an unknown transpose");
  return true;
}

// The lines are those of op(M).
Crop crop_of(kernel::Range rows, kernel::Range cols, bool is_transposed) {
  return is_transposed ? Crop{cols, rows} : Crop{rows, cols};
}

}  // namespace

// Callers like to spell out limits that leave nothing out. DBCSR aborts on most limits that leave
// out everything, but takes a last line of 0 for no limit.
kernel::Range DbcsrProduct::limits_at(int first, int64_t side) const {
  const kernel::Range lines{call_.value(first, 1) - 1,
                            call_.value(first + 1, static_cast<int>(side))};
  const bool is_whole = lines.begin == 0 && lines.end == side;
  if (!is_whole && (lines.begin < 0 || lines.begin >= lines.end || lines.end > side))
    refuse("limits that are empty or reach outside a matrix are not covered");
  return lines;
}

// Limits count elements, and the factors are 0 outside them. Beta scales C only within them. But if
// beta is 0, the pattern is not retained and neither of C's last lines is cut off, then all of the
// old C is dropped, even before the first row or column.
void DbcsrProduct::read_arguments(const PreloadSettings& settings) {
  ProductArguments arguments{.a_transposed = transposes(call_.value<char>(kTransposeA)),
                             .b_transposed = transposes(call_.value<char>(kTransposeB)),
                             .alpha = call_.value<double>(kAlpha),
                             .beta = call_.value<double>(kBeta),
                             .keep_pattern = call_.flag(kRetain),
                             .filter = host_filter(call_.value<double>(kFilter), settings)};
  const Shape& a = view(call_.pointer(kA)).shape();
  const Shape& c = view(call_.pointer(kC)).shape();
  const int64_t inner_side = arguments.a_transposed ? a.rows() : a.cols();
  const kernel::Range rows = limits_at(kFirstRow, c.rows());
  const kernel::Range cols = limits_at(kFirstColumn, c.cols());
  const kernel::Range inner = limits_at(kFirstInner, inner_side);
  const bool cuts_ends = rows.end < c.rows() || cols.end < c.cols();
  given_ = {.a = call_.pointer(kA),
            .b = call_.pointer(kB),
            .c = call_.pointer(kC),
            .product = arguments,
            .inner = inner,
            .limits_inner = inner.end - inner.begin < inner_side,
            .limits_result = cuts_ends || rows.begin > 0 || cols.begin > 0};
  if (given_.limits_result && c.symmetry != Symmetry::kGeneral)
    refuse("limits on the rows or columns of a symmetric result are not covered");

  const bool reads_c = arguments.beta != 0 || arguments.keep_pattern || cuts_ends;
  std::map<size_t, Crop> crops;
  if (given_.limits_inner || given_.limits_result) {
    crops = {{0, crop_of(rows, inner, arguments.a_transposed)},
             {1, crop_of(inner, cols, arguments.b_transposed)}};
  }
  if (given_.limits_result && reads_c && arguments.beta != 1)
    crops[2] = {rows, cols, std::exchange(arguments.beta, 1), 1};
  request_product(arguments, given_.a, given_.b, given_.c, reads_c, std::move(crops));
}

void compute_sparse_product(offload::Task& task) {
  SparseTask sparse(task);
  const auto given = sparse.arguments<ProductArguments>();
  const std::vector<Matrix>& in = sparse.inputs();
  ops::ProductOptions options = given.options();
  options.symmetry = sparse.output_symmetry();
  if (in.size() > 2) options.c = in[2];
  ops::ProductReport report;
  const Matrix c = sparse.algebra().multiply({in[0], given.a_transposed},
                                             {in[1], given.b_transposed}, options, &report);
  sparse.reply({c}, report.flops);
}

}  // namespace smmforge::cp2k
