// CP2K's density matrices by TRS4 and TC2. The enumerations name their arguments, in order.
#include "generator/core/error.hpp"
#include "runtime/dropin/cp2k/host/log.hpp"
#include "runtime/dropin/cp2k/sparse/solver_call.hpp"

namespace smmforge::cp2k {
namespace {

struct DensityArguments {
  SolverArguments solver;
  solvers::Method method;
  int occupied;
  solvers::Gap gap;
};

class DensityCall : public SolverCall {
 public:
  explicit DensityCall(const FortranCall& call) : SolverCall(call, kP) {}

 protected:
  enum { kP, kH, kZ, kOccupied, kThreshold, kHomo, kLumo, kFirstOwnArgument };

  void request_density(const PreloadSettings& settings, solvers::Method method, int tolerance,
                       int steps, const solvers::Gap& gap) {
    const int occupied = call().value<int>(kOccupied);
    if (occupied == 0) refuse("there are no electrons");
    const double threshold = call().value<double>(kThreshold);
    const SolverArguments solver{host_filter(threshold, settings), call().value<double>(tolerance),
                                 call().value<int>(steps)};
    request(DensityArguments{solver, method, occupied, gap}, operands({kH, kZ}, {kP}, threshold));
  }

  static std::string bounds_line(const ops::Bounds& bounds) {
    return text("     Est. extremal eigenvalues {:12.5f}{:12.5f}  converged:  {}\n", bounds.lower,
                bounds.upper, bounds.converged ? 'T' : 'F');
  }
};

class Trs4Call final : public DensityCall {
 public:
  using DensityCall::DensityCall;

  void read_arguments(const PreloadSettings& settings) override {
    if (call().flag(kDynamic)) refuse("a dynamic threshold is not covered");
    request_density(settings, solvers::Method::kTrs4, kTolerance, kSteps, {});
  }

 private:
  enum { kMu = kFirstOwnArgument, kDynamic, kDeviation, kSteps, kTolerance, kConverged, kUnit };

  void finish(offload::Reader scalars) noexcept override {
    const auto results = scalars.get<SolverResults>();
    *call().pointer<double>(kMu) = results.chemical_potential;
    set_flag(kConverged);
    log(bounds_line(results.bounds) + text("     Final TRS4 iteration  {:3} {:10.8f}{}\n     "
                                           "Chemical potential (mu):  {:12.5f}\n",
                                           results.iterations, results.occupation,
                                           fortran_exponential(results.residual),
                                           results.chemical_potential),
        kUnit);
  }
};

class Tc2Call final : public DensityCall {
 public:
  using DensityCall::DensityCall;

  void read_arguments(const PreloadSettings& settings) override {
    given_ = {call().value<double>(kHomo), call().value<double>(kLumo), call().flag(kAccelerate)};
    request_density(settings, solvers::Method::kTc2, kTolerance, kSteps, given_);
  }

 private:
  enum { kAccelerate = kFirstOwnArgument, kTolerance, kSteps, kUnit };

  static std::string gap_line(const char* side, double homo, double lumo) {
    return text("     {} homo/lumo/gap{}{}{}\n", side, fortran_exponential(homo, 4),
                fortran_exponential(lumo, 4), fortran_exponential(lumo - homo, 4));
  }

  void finish(offload::Reader scalars) noexcept override {
    const auto results = scalars.get<SolverResults>();
    const solvers::Gap& gap = results.gap;
    *call().pointer<double>(kHomo) = gap.homo;
    *call().pointer<double>(kLumo) = gap.lumo;
    log(text("     HOMO upper bound:        {:12.5f}\n     LUMO lower bound:        {:12.5f}\n"
             "     Predicts a gap ?         {:>12}\n",
             given_.homo, given_.lumo, given_.lumo > given_.homo ? 'T' : 'F') +
            bounds_line(results.bounds) +
            text("     Final TC2 iteration  {:3} {:10.8f} {:10.8f}\n", results.iterations,
                 results.occupation, results.residual) +
            gap_line("outer", gap.homo, gap.lumo) +
            gap_line("inner", gap.inner_homo, gap.inner_lumo),
        kUnit);
  }

  solvers::Gap given_;
};

void compute_density(offload::Task& task) {
  SparseTask sparse(task);
  auto given = sparse.arguments<DensityArguments>();
  const std::vector<Matrix>& in = sparse.inputs();
  if (given.occupied == in[0].rows()) refuse("every state is occupied");
  SolverRun run(sparse, given.solver);
  const auto [p, report] =
      solvers::density_from_root(in[0], in[1], given.occupied, given.method,
                                 sparse.output_symmetry(), run.options(), &given.gap);
  SolverResults results = run.results(report);
  results.gap = given.gap;
  sparse.reply({p}, results);
}

}  // namespace

extern const offload::Routine kTrs4{"density_matrix_trs4", Subject::kSolvers, compute_density};
extern const offload::Routine kTc2{"density_matrix_tc2", Subject::kSolvers, compute_density};

SMMFORGE_TAKE_OVER(__dm_ls_scf_methods_MOD_density_matrix_trs4, kTrs4, Trs4Call)
SMMFORGE_TAKE_OVER(__dm_ls_scf_methods_MOD_density_matrix_tc2, kTc2, Tc2Call)

}  // namespace smmforge::cp2k
