// CP2K's sign of a matrix by Newton and Schulz.
#include "generator/core/error.hpp"
#include "runtime/dropin/cp2k/host/log.hpp"
#include "runtime/dropin/cp2k/sparse/solver_call.hpp"

namespace smmforge::cp2k {
namespace {

struct SignArguments {
  SolverArguments solver;
  int order;
};

class SignCall final : public SolverCall {
 public:
  explicit SignCall(const FortranCall& call) : SolverCall(call, kResult) {}

  void read_arguments(const PreloadSettings& settings) override {
    const int order = call().value<int>(kOrder, 2);
    if (order != 2 && order != 3) refuse("order {} is not covered", order);
    require_general(kResult);
    require_general(kMatrix);
    const double threshold = call().value<double>(kThreshold);
    request(SignArguments{{host_filter(threshold, settings)}, order},
            operands({kMatrix}, {kResult}, threshold));
  }

 private:
  enum { kResult, kMatrix, kThreshold, kOrder, kUnit };

  void finish(offload::Reader scalars) noexcept override {
    const auto results = scalars.get<SolverResults>();
    log(text("\n     Final NS sign iter {:3} {:10.8f}{}\n\n", results.iterations,
             results.occupation, fortran_exponential(results.residual)),
        kUnit);
  }
};

void compute_sign(offload::Task& task) {
  SparseTask sparse(task);
  const auto given = sparse.arguments<SignArguments>();
  SolverRun run(sparse, given.solver);
  const auto [sign, report] = solvers::sign(sparse.inputs()[0], run.options(), given.order);
  sparse.reply({sign}, run.results(report, sign, sign));
}

}  // namespace

extern const offload::Routine kSign{"matrix_sign_newton_schulz", Subject::kSolvers, compute_sign};

SMMFORGE_TAKE_OVER(__iterate_matrix_MOD_matrix_sign_newton_schulz, kSign, SignCall)

}  // namespace smmforge::cp2k
