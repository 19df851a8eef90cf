// Every routine of CP2K's that is taken over, in the order of the summary.
#include "runtime/dropin/cp2k/dense/rows.hpp"
#include "runtime/dropin/cp2k/host/session.hpp"
#include "runtime/dropin/cp2k/sparse/host_matrix.hpp"
#include "runtime/dropin/cp2k/waves/rows.hpp"

namespace smmforge::cp2k {

// X(routine, symbol, a function that fails if CP2K lacks something else that the routine needs)
#define SMMFORGE_ROWS(X)                                                       \
  X(kDbcsrMultiply, __dbcsr_api_MOD_dbcsr_multiply_d, kDbcsr.require_api)      \
  X(kTrs4, __dm_ls_scf_methods_MOD_density_matrix_trs4, kDbcsr.require_api)    \
  X(kTc2, __dm_ls_scf_methods_MOD_density_matrix_tc2, kDbcsr.require_api)      \
  X(kSign, __iterate_matrix_MOD_matrix_sign_newton_schulz, kDbcsr.require_api) \
  X(kRoot, __iterate_matrix_MOD_matrix_sqrt_newton_schulz, kDbcsr.require_api) \
  X(kHotelling, __iterate_matrix_MOD_invert_hotelling, kDbcsr.require_api)     \
  X(kDbmMultiply, dbm_multiply, kDbm.require_api)                              \
  SMMFORGE_GRID_AND_WAVE_ROWS(X)                                               \
  SMMFORGE_DENSE_ROWS(X)

#define SMMFORGE_DECLARE(routine, symbol, require_api) extern const offload::Routine routine;
SMMFORGE_ROWS(SMMFORGE_DECLARE)

#define SMMFORGE_ROW(routine, symbol, require_api) {&(routine), #symbol, require_api},
std::vector<Row> all_rows() { return {SMMFORGE_ROWS(SMMFORGE_ROW)}; }

}  // namespace smmforge::cp2k
