// The dense routines' rows of the table in routines.cpp.
#pragma once

#include "runtime/dropin/cp2k/dense/full_matrix.hpp"

#define SMMFORGE_DENSE_ROWS(X)                                                                  \
  X(kEigensolver, __cp_fm_diag_MOD_choose_eigv_solver, require_full_matrices)                   \
  X(kSyevd, __cp_fm_diag_MOD_cp_fm_syevd, require_full_matrices)                                \
  X(kHeevd, __cp_cfm_diag_MOD_cp_cfm_heevd, require_full_matrices)                              \
  X(kGeeig, __cp_fm_diag_MOD_cp_fm_geeig, require_full_matrices)                                \
  X(kComplexGeeig, __cp_cfm_diag_MOD_cp_cfm_geeig, require_full_matrices)                       \
  X(kCholesky, __cp_fm_cholesky_MOD_cp_fm_cholesky_decompose, require_full_matrices)            \
  X(kComplexCholesky,                                                                           \
    __cp_cfm_cholesky_MOD_cp_cfm_cholesky_decompose |                                           \
        __cp_cfm_basic_linalg_MOD_cp_cfm_cholesky_decompose,                                    \
    require_full_matrices)                                                                      \
  X(kPotrf, __cp_fm_basic_linalg_MOD_cp_fm_potrf, require_full_matrices)                        \
  X(kInvert, __cp_fm_cholesky_MOD_cp_fm_cholesky_invert, require_full_matrices)                 \
  X(kComplexInvert,                                                                             \
    __cp_cfm_cholesky_MOD_cp_cfm_cholesky_invert |                                              \
        __cp_cfm_basic_linalg_MOD_cp_cfm_cholesky_invert,                                       \
    require_full_matrices)                                                                      \
  X(kPotri, __cp_fm_basic_linalg_MOD_cp_fm_potri, require_full_matrices)                        \
  X(kReduce, __cp_fm_cholesky_MOD_cp_fm_cholesky_reduce, require_full_matrices)                 \
  X(kRestore, __cp_fm_cholesky_MOD_cp_fm_cholesky_restore, require_full_matrices)               \
  X(kTrtri, __cp_fm_basic_linalg_MOD_cp_fm_triangular_invert, require_full_matrices)            \
  X(kComplexTrtri, __cp_cfm_basic_linalg_MOD_cp_cfm_triangular_invert, require_full_matrices)   \
  X(kTrmm, __cp_fm_basic_linalg_MOD_cp_fm_triangular_multiply, require_full_matrices)           \
  X(kComplexTrmm, __cp_cfm_basic_linalg_MOD_cp_cfm_triangular_multiply, require_full_matrices)  \
  X(kParallelGemm, __parallel_gemm_api_MOD_parallel_gemm_fm, require_full_matrices)             \
  X(kComplexParallelGemm, __parallel_gemm_api_MOD_parallel_gemm_cfm, require_full_matrices)     \
  X(kGemm, __cp_fm_basic_linalg_MOD_cp_fm_gemm, require_full_matrices)                          \
  X(kComplexGemm, __cp_cfm_basic_linalg_MOD_cp_cfm_gemm, require_full_matrices)                 \
  X(kSymm, __cp_fm_basic_linalg_MOD_cp_fm_symm, require_full_matrices)                          \
  X(kSparseTimesFull, __cp_dbcsr_operations_MOD_cp_dbcsr_sm_fm_multiply, require_full_matrices) \
  X(kSparsePlusProduct, __cp_dbcsr_operations_MOD_cp_dbcsr_plus_fm_fm_t, require_full_matrices) \
  X(kCopyToFull, __cp_dbcsr_operations_MOD_copy_dbcsr_to_fm, require_full_matrices)             \
  X(kCopyToSparse, __cp_dbcsr_operations_MOD_copy_fm_to_dbcsr, require_full_matrices)           \
  X(kMirror,                                                                                    \
    __cp_fm_basic_linalg_MOD_cp_fm_uplo_to_full | __cp_fm_basic_linalg_MOD_cp_fm_upper_to_full, \
    require_full_matrices)                                                                      \
  X(kOtPoint, __qs_ot_MOD_qs_ot_get_p, require_full_matrices)                                   \
  X(kOtOrbitals, __qs_ot_MOD_qs_ot_get_orbitals, require_full_matrices)                         \
  X(kOtGradient, __qs_ot_MOD_qs_ot_get_derivative, require_full_matrices)                       \
  X(kOtDestroy, __qs_ot_types_MOD_qs_ot_destroy, require_full_matrices)
