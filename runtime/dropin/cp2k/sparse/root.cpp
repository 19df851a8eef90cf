// CP2K's square root of a matrix, with its inverse, by Newton and Schulz.
#include "generator/core/error.hpp"
#include "runtime/dropin/cp2k/host/log.hpp"
#include "runtime/dropin/cp2k/sparse/solver_call.hpp"

namespace smmforge::cp2k {
namespace {

struct RootArguments {
  SolverArguments solver;
  int order;  // 0 stands for order 2, with the matrix scaled by a norm
  bool symmetrize;
};

class RootCall final : public SolverCall {
 public:
  explicit RootCall(const FortranCall& call) : SolverCall(call, kResult) {}

  void read_arguments(const PreloadSettings& settings) override {
    const int order = call().value<int>(kOrder);
    if (order != 0 && order != 2 && order != 3) refuse("order {} is not covered", order);
    require_general(kResult);
    require_general(kInverseResult);
    const double threshold = call().value<double>(kThreshold);
    const SolverArguments solver{host_filter(threshold, settings), call().value<double>(kTolerance),
                                 call().value<int>(kSteps)};
    request(RootArguments{solver, order, call().flag(kSymmetrize, true)},
            operands({kMatrix}, {kResult, kInverseResult}, threshold));
  }

 private:
  enum {
    kResult,
    kInverseResult,
    kMatrix,
    kThreshold,
    kOrder,
    kTolerance,
    kSteps,
    kSymmetrize,
    kConverged,
    kUnit
  };

  void finish(offload::Reader scalars) noexcept override {
    const auto results = scalars.get<SolverResults>();
    set_flag(kConverged);
    log(condition_lines(results, call().value<double>(kTolerance)) +
            text("\n     Final NS sqrt iter  {:3} {:10.8f}{}\n\n", results.iterations,
                 results.occupation, fortran_exponential(results.residual)),
        kUnit);
  }
};

void compute_roots(offload::Task& task) {
  SparseTask sparse(task);
  const auto given = sparse.arguments<RootArguments>();
  SolverRun run(sparse, given.solver);
  const auto [root, inverse_root, report] =
      solvers::square_roots(sparse.inputs()[0], run.options(),
                            {.order = std::max(given.order, 2),
                             .lanczos = given.order != 0,
                             .symmetrize = given.symmetrize,
                             .result = Symmetry::kGeneral});
  sparse.reply({root, inverse_root}, run.results(report, inverse_root, root));
}

}  // namespace

extern const offload::Routine kRoot{"matrix_sqrt_newton_schulz", Subject::kSolvers, compute_roots};

SMMFORGE_TAKE_OVER(__iterate_matrix_MOD_matrix_sqrt_newton_schulz, kRoot, RootCall)

}  // namespace smmforge::cp2k
