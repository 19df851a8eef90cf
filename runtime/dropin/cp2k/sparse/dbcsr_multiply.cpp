// DBCSR's product, C = alpha op(A) op(B) + beta C.
#include <numeric>

#include "generator/core/error.hpp"
#include "runtime/dropin/cp2k/host/fortran_call.hpp"
#include "runtime/dropin/cp2k/sparse/product_call.hpp"
#include "runtime/dropin/cp2k/sparse/task.hpp"

namespace smmforge::cp2k {
namespace {

enum MultiplyArgument {
  kTransposeA,
  kTransposeB,
  kAlpha,
  kA,
  kB,
  kBeta,
  kC,
  kFirstRow,
  kLastRow,
  kFirstColumn,
  kLastColumn,
  kFirstInner,
  kLastInner,
  kRetain,
  kFilter,
  kFlop,
};

bool transposes(char letter) {
  if (letter == 'N' || letter == 'n') return false;
  if (std::string_view("TtCc").find(letter) == std::string_view::npos)
    refuse("an unknown transpose");
  return true;
}

class DbcsrProduct final : public ProductCall {
 public:
  explicit DbcsrProduct(const FortranCall& call)
      : ProductCall(kDbcsr, call.pointer(kC), call.pointer<int64_t>(kFlop)), call_(call) {}

  void read_arguments(const PreloadSettings& settings) override {
    const ProductArguments arguments{.a_transposed = transposes(call_.value<char>(kTransposeA)),
                                     .b_transposed = transposes(call_.value<char>(kTransposeB)),
                                     .alpha = call_.value<double>(kAlpha),
                                     .beta = call_.value<double>(kBeta),
                                     .keep_pattern = call_.flag(kRetain),
                                     .filter = host_filter(call_.value<double>(kFilter), settings)};
    if (cuts(kFirstRow, kC, false) || cuts(kFirstColumn, kC, true) ||
        cuts(kFirstInner, kA, !arguments.a_transposed)) {
      refuse("limits on rows or columns are not covered");
    }
    request_product(arguments, call_.pointer(kA), call_.pointer(kB), call_.pointer(kC),
                    arguments.beta != 0 || arguments.keep_pattern);
  }

 private:
  // Callers like to spell out limits that leave nothing out.
  bool cuts(int first, int matrix, bool in_columns) {
    if (call_.value<int>(first, 1) != 1) return true;
    if (call_.pointer(first + 1) == nullptr) return false;
    const Shape& shape = view(call_.pointer(matrix)).shape();
    const std::vector<int>& sizes = in_columns ? shape.col_sizes : shape.row_sizes;
    return call_.value<int>(first + 1) != std::reduce(sizes.begin(), sizes.end());
  }

  const FortranCall& call_;
};

class ProductOfOtherType final : public ProductCall {
 public:
  explicit ProductOfOtherType(const FortranCall& call)
      : ProductCall(kDbcsr, call.pointer(kC), nullptr) {}

  void read_arguments(const PreloadSettings& /*settings*/) override {
    refuse("the elements are not real doubles");
  }
};

void compute_dbcsr_product(offload::Task& task) {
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

}  // namespace

extern const offload::Routine kDbcsrMultiply{"dbcsr_multiply", Subject::kProducts,
                                             compute_dbcsr_product, warm_up_matrices};

SMMFORGE_TAKE_OVER(__dbcsr_api_MOD_dbcsr_multiply_d, kDbcsrMultiply, DbcsrProduct)
SMMFORGE_TAKE_OVER(__dbcsr_api_MOD_dbcsr_multiply_s, kDbcsrMultiply, ProductOfOtherType)
SMMFORGE_TAKE_OVER(__dbcsr_api_MOD_dbcsr_multiply_c, kDbcsrMultiply, ProductOfOtherType)
SMMFORGE_TAKE_OVER(__dbcsr_api_MOD_dbcsr_multiply_z, kDbcsrMultiply, ProductOfOtherType)

}  // namespace smmforge::cp2k
