// The products of DBCSR and of DBM, and the two functions of DBM's that we only listen to.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "generator/core/error.hpp"
#include "runtime/dropin/cp2k/fortran_call.hpp"

namespace smmforge::cp2k {
namespace {

// The flops are the first scalar. The hosts give each rank its share.
auto flop_share_to(int64_t* flop) {
  return [flop](const std::array<double, 2>& scalars, int ranks) {
    if (flop != nullptr) *flop = std::llround(std::ceil(scalars[0] / ranks));
  };
}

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

// Callers like to spell out limits that leave nothing out.
void refuse_limits(const FortranCall& call, bool a_transposed) {
  const auto cuts = [&](int first, void* matrix, bool in_columns) {
    if (call.value<int>(first, 1) != 1) return true;
    if (call.pointer(first + 1) == nullptr) return false;
    const auto view = dbcsr_matrix(matrix);
    const std::vector<int>& sizes = in_columns ? view->shape().col_sizes : view->shape().row_sizes;
    return call.value<int>(first + 1) != std::reduce(sizes.begin(), sizes.end());
  };
  if (cuts(kFirstRow, call.pointer(kC), false) || cuts(kFirstColumn, call.pointer(kC), true) ||
      cuts(kFirstInner, call.pointer(kA), !a_transposed)) {
    refuse("limits on rows or columns are not covered");
  }
}

Job dbcsr_product(const FortranCall& call) {
  const bool a_transposed = transposes(call.value<char>(kTransposeA));
  const bool b_transposed = transposes(call.value<char>(kTransposeB));
  refuse_limits(call, a_transposed);
  const ops::ProductOptions given{.alpha = call.value<double>(kAlpha),
                                  .beta = call.value<double>(kBeta),
                                  .keep_pattern = call.flag(kRetain),
                                  .filter = host_filter(call.value<double>(kFilter))};
  Job job{.inputs = {call.pointer(kA), call.pointer(kB)},
          .outputs = {call.pointer(kC)},
          .second_is_transposed = b_transposed,
          .finish = flop_share_to(call.pointer<int64_t>(kFlop))};
  if (given.beta != 0.0 || given.keep_pattern) job.inputs.push_back(call.pointer(kC));
  job.compute = [=](const solvers::Algebra& algebra, std::vector<Matrix>& in,
                    const HostMatrices& out) {
    ops::ProductOptions options = given;
    options.symmetry = out[0]->shape().symmetry;
    if (in.size() > 2) options.c = in[2];
    ops::ProductReport report;
    const Matrix c =
        algebra.multiply({in[0], a_transposed}, {in[1], b_transposed}, options, &report);
    return Results{{c}, {report.flops}};
  };
  return job;
}

Job other_type(const FortranCall& /*call*/) { refuse("the elements are not real doubles"); }

// Unlike DBCSR, DBM keeps C's old blocks when beta is 0, and filters a pattern that it retains.
Matrix dbm_product(const solvers::Algebra& algebra, const ops::Operand& a, const ops::Operand& b,
                   ops::ProductOptions options, ops::ProductReport& report) {
  const double threshold = options.filter.threshold;
  if (options.beta == 0.0 && !options.keep_pattern && threshold == 0) {
    options.c = ops::multiply(a, b, {.alpha = 0, .c = options.c, .keep_pattern = true});
    options.beta = 1;
  }
  const Matrix c = algebra.multiply(a, b, options, &report);
  return options.keep_pattern && threshold > 0 ? ops::filtered(c, threshold) : c;
}

}  // namespace

SMMFORGE_STAND_IN(__dbcsr_api_MOD_dbcsr_multiply_d, Routine::kMultiply, dbcsr_product)
SMMFORGE_STAND_IN(__dbcsr_api_MOD_dbcsr_multiply_s, Routine::kMultiply, other_type)
SMMFORGE_STAND_IN(__dbcsr_api_MOD_dbcsr_multiply_c, Routine::kMultiply, other_type)
SMMFORGE_STAND_IN(__dbcsr_api_MOD_dbcsr_multiply_z, Routine::kMultiply, other_type)

#pragma GCC visibility push(default)
extern "C" {

void dbm_multiply(bool a_transposed, bool b_transposed, double alpha, void* a, void* b, double beta,
                  void* c, bool retain, double threshold, int64_t* flop) noexcept {
  static const HostFunction<void(bool, bool, double, void*, void*, double, void*, bool, double,
                                 int64_t*)>
      original("dbm_multiply");
  const auto compute = [&](const solvers::Algebra& algebra, std::vector<Matrix>& in,
                           const HostMatrices& /*out*/) {
    const ops::ProductOptions options{.alpha = alpha,
                                      .beta = beta,
                                      .c = in[2],
                                      .keep_pattern = retain,
                                      .filter = host_filter(threshold)};
    ops::ProductReport report;
    const Matrix result =
        dbm_product(algebra, {in[0], a_transposed}, {in[1], b_transposed}, options, report);
    return Results{{result}, {report.flops}};
  };
  take_over(
      Routine::kDbmMultiply,
      [&] {
        // CP2K always passes it. Without it DBM stays on the CPU, which its miniapp checks against.
        if (flop == nullptr) refuse("the caller asked for DBM's own result");
        return Job{{a, b, c}, {c}, 1, b_transposed, compute, flop_share_to(flop)};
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

// CP2K calls this after it has started MPI and chosen a GPU, and before it reads its input. A
// thread that started any sooner could read the environment while MPI changes it.
void dbm_library_init() noexcept {
  static const HostFunction<void()> original("dbm_library_init");
  original();
  start_up();
}
}
#pragma GCC visibility pop

}  // namespace smmforge::cp2k
