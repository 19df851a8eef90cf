// CP2K reads its DFT section about a second before its first long call. That section says which
// kernels and libraries the run will need, so the leader prepares those, and no others: a compile
// takes a core from ranks that wait for each other.
#include "runtime/dropin/cp2k/dense/task.hpp"
#include "runtime/dropin/cp2k/grid/preparation.hpp"
#include "runtime/dropin/cp2k/grid/pw_grid.hpp"
#include "runtime/dropin/cp2k/host/fortran_call.hpp"
#include "runtime/dropin/cp2k/sparse/task.hpp"
#include "runtime/dropin/cp2k/waves/input.hpp"

namespace smmforge::cp2k {
namespace {

void prepare_once(Subject subject, void (*warm_up)(const ops::Context&)) {
  static unsigned prepared_subjects = 0;
  const unsigned bit = 1U << static_cast<int>(subject);
  if ((std::exchange(prepared_subjects, prepared_subjects | bit) & bit) == 0)
    session().prepare(offload::Preparations::Need::kFirstCall, warm_up);
}

std::vector<Problem> functional_kernels(const InputSection& dft) try {
  const int spins = dft.logical("UKS") || dft.logical("ROKS") ? 2 : 1;
  return {fields::functional_problem(functional_in(dft.subsection("XC")), spins)};
} catch (const Failure&) {
  return {};
}

void forecast(const FortranCall& call) {
  constexpr int kLastMethodWithGrids = 5;
  if (!session().obstacle().empty()) return;
  const InputSection dft(call.value<const void*>(1));
  if (knows_grids() && dft.integer("QS%METHOD") <= kLastMethodWithGrids)
    prepare_first_calls(functional_kernels(dft));
  const bool has_dense = session().settings().allows(Subject::kDense);
  if (has_dense) prepare_once(Subject::kDense, warm_up_dense_calls);
  if (!has_dense || dft.logical("QS%LS_SCF") || dft.logical("QS%ALMO_SCF"))
    prepare_once(Subject::kProducts, warm_up_matrices);
}

}  // namespace

SMMFORGE_INTERCEPT(__cp_control_utils_MOD_read_dft_control, forward(), forecast(call))

}  // namespace smmforge::cp2k
