// DBM's product, which serves CP2K's tensors.
#include "generator/core/error.hpp"
#include "runtime/dropin/cp2k/host/session.hpp"
#include "runtime/dropin/cp2k/host/symbols.hpp"
#include "runtime/dropin/cp2k/sparse/product_call.hpp"
#include "runtime/dropin/cp2k/sparse/task.hpp"

namespace smmforge::cp2k {
namespace {

class DbmProduct final : public ProductCall {
 public:
  DbmProduct(const ProductArguments& arguments, const std::array<void*, 3>& matrices, int64_t* flop)
      : ProductCall(kDbm, matrices[2], flop), arguments_(arguments), matrices_(matrices) {}

  void read_arguments(const PreloadSettings& settings) override {
    // CP2K always asks. Otherwise DBM stays on the CPU, which is how its miniapp gets a reference.
    if (!counts_flops()) refuse("the caller asked for DBM's own result");
    arguments_.filter = host_filter(arguments_.filter.threshold, settings);
    request_product(arguments_, matrices_[0], matrices_[1], matrices_[2], true);
  }

 private:
  ProductArguments arguments_;
  std::array<void*, 3> matrices_;
};

// Unlike DBCSR, DBM keeps C's old blocks when beta is 0, and filters a pattern that it retains.
void compute_dbm_product(offload::Task& task) {
  SparseTask sparse(task);
  const auto given = sparse.arguments<ProductArguments>();
  const ops::Operand a{sparse.inputs()[0], given.a_transposed};
  const ops::Operand b{sparse.inputs()[1], given.b_transposed};
  const double threshold = given.filter.threshold;
  ops::ProductOptions options = given.options();
  options.c = sparse.inputs()[2];
  if (given.beta == 0 && !given.keep_pattern && threshold == 0) {
    options.c = ops::multiply(a, b, {.alpha = 0, .c = options.c, .keep_pattern = true});
    options.beta = 1;
  }
  ops::ProductReport report;
  const Matrix c = sparse.algebra().multiply(a, b, options, &report);
  sparse.reply({given.keep_pattern && threshold > 0 ? ops::filtered(c, threshold) : c},
               report.flops);
}

}  // namespace

extern const offload::Routine kDbmMultiply{"dbm_multiply", Subject::kProducts, compute_dbm_product};

#pragma GCC visibility push(default)
extern "C" {

void dbm_multiply(bool a_transposed, bool b_transposed, double alpha, void* a, void* b, double beta,
                  void* c, bool retain, double threshold, int64_t* flop) noexcept {
  static const HostFunction<void(bool, bool, double, void*, void*, double, void*, bool, double,
                                 int64_t*)>
      original("dbm_multiply");
  const ProductArguments arguments{a_transposed, b_transposed, alpha, beta, retain, {threshold}};
  take_over(
      kDbmMultiply,
      [&] {
        return std::make_unique<DbmProduct>(arguments, std::array{a, b, c}, flop);
      },
      [&] { original(a_transposed, b_transposed, alpha, a, b, beta, c, retain, threshold, flop); });
}

void dbm_distribution_new(void** made, int communicator, int rows, int cols, const int* row_parts,
                          const int* col_parts) noexcept {
  static const HostFunction<void(void**, int, int, int, const int*, const int*)> original(
      "dbm_distribution_new");
  original(made, communicator, rows, cols, row_parts, col_parts);
  remember_dbm_communicator(*made, communicator);
}
}
#pragma GCC visibility pop

}  // namespace smmforge::cp2k
