// CP2K's inverse of a matrix by Hotelling.
#include "generator/core/error.hpp"
#include "runtime/dropin/cp2k/host/log.hpp"
#include "runtime/dropin/cp2k/sparse/solver_call.hpp"

namespace smmforge::cp2k {
namespace {

struct InverseArguments {
  SolverArguments solver;
  double threshold;
};

class InverseCall final : public SolverCall {
 public:
  explicit InverseCall(const FortranCall& call) : SolverCall(call, kResult) {}

  void read_arguments(const PreloadSettings& settings) override {
    if (call().flag(kGuess)) refuse("a guess is not covered");
    if (call().pointer(kNormConvergence) != nullptr) refuse("convergence by a norm is not covered");
    if (call().value<int>(kAccelerator, 1) < 1) refuse("no acceleration is not covered");
    const double threshold = call().value<double>(kThreshold);
    const double filter = call().value<double>(kFilterEps, threshold);
    const SolverArguments solver{host_filter(filter, settings), tolerance(),
                                 call().value<int>(kSteps, 64)};
    request(InverseArguments{solver, threshold},
            operands({kMatrix}, {kResult}, std::max(threshold, filter)));
  }

 private:
  enum {
    kResult,
    kMatrix,
    kThreshold,
    kGuess,
    kNormConvergence,
    kFilterEps,
    kAccelerator,
    kSteps,
    kTolerance,
    kSilent
  };

  double tolerance() const { return call().value<double>(kTolerance, 1e-3); }

  void finish(offload::Reader scalars) noexcept override {
    if (call().flag(kSilent)) return;
    const auto results = scalars.get<SolverResults>();
    log("\n" + condition_lines(results, tolerance()) +
            text("     Hotelling iter {:3} {:10.8f}{}{:12.3f}{:13.3f}\n\n", results.iterations,
                 results.occupation, fortran_exponential(results.residual), results.seconds,
                 results.flops / communicator()->size() / (1e6 * std::max(results.seconds, 1e-3))),
        std::nullopt);
  }
};

void compute_inverse(offload::Task& task) {
  SparseTask sparse(task);
  const auto given = sparse.arguments<InverseArguments>();
  const Symmetry symmetry = sparse.output_symmetry();
  SolverRun run(sparse, given.solver);
  const auto [inverse, report] =
      solvers::inverse(sparse.inputs()[0], run.options(), {given.threshold, symmetry, symmetry});
  sparse.reply({inverse}, run.results(report));
}

}  // namespace

extern const offload::Routine kHotelling{"invert_hotelling", Subject::kSolvers, compute_inverse};

SMMFORGE_TAKE_OVER(__iterate_matrix_MOD_invert_hotelling, kHotelling, InverseCall)

}  // namespace smmforge::cp2k
