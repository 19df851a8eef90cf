// CP2K's routines that replace one triangle of a full matrix: the Cholesky factor, the inverse from
// that factor, and the inverse of a triangle.
#include "runtime/dropin/cp2k/dense/call.hpp"
#include "runtime/dropin/cp2k/dense/task.hpp"

namespace smmforge::cp2k {
namespace {

DensePlan plan_in_triangle(const FullMatrix& a, int n, Triangle triangle, int* info) {
  const SharedPart part = a.triangle(n, triangle);
  return {.arguments = bytes_of(triangle),
          .inputs = {part},
          .results = {part},
          .work = Work::factorisation(part->type(), n),
          .tolerance = kSolveTolerance,
          .finish = reporting_success(info)};
}

DensePlan plan_cholesky(const FortranCall& call, Type type) {
  enum { kMatrix, kSide, kInfo };
  const FullMatrix a(call.pointer(kMatrix), type);
  return plan_in_triangle(a, call.value(kSide, std::min(a.rows(), a.cols())), Triangle::kUpper,
                          call.pointer<int>(kInfo));
}

DensePlan plan_lapack_cholesky(const FortranCall& call) {
  enum { kMatrix, kSide, kTriangle };
  const char letter = release().cholesky_takes_triangle() ? call.value(kTriangle, 'U') : 'U';
  return plan_in_triangle({call.pointer(kMatrix), Type::kF64}, call.value<int>(kSide),
                          triangle_named(letter), nullptr);
}

DensePlan plan_triangular_inverse(const FortranCall& call, Type type) {
  enum { kMatrix, kTriangle, kInfo };
  const FullMatrix a(call.pointer(kMatrix), type);
  return plan_in_triangle(a, a.cols(), triangle_named(call.value(kTriangle, 'U')),
                          is_complex(type) ? call.pointer<int>(kInfo) : nullptr);
}

void compute_cholesky(offload::Task& task) {
  DenseTask dense(task);
  cholesky(dense.inputs()[0], dense.arguments<Triangle>());
  dense.reply(dense.inputs());
}

void compute_cholesky_inverse(offload::Task& task) {
  DenseTask dense(task);
  dense.reply({inverse_from_cholesky(dense.inputs()[0], dense.arguments<Triangle>())});
}

void compute_triangular_inverse(offload::Task& task) {
  DenseTask dense(task);
  dense.reply({triangular_inverse(dense.inputs()[0], dense.arguments<Triangle>())});
}

}  // namespace

extern const offload::Routine kCholesky =
    dense_routine("cp_fm_cholesky_decompose", compute_cholesky);
extern const offload::Routine kComplexCholesky =
    dense_routine("cp_cfm_cholesky_decompose", compute_cholesky);
extern const offload::Routine kPotrf = dense_routine("cp_fm_potrf", compute_cholesky);
extern const offload::Routine kInvert =
    dense_routine("cp_fm_cholesky_invert", compute_cholesky_inverse);
extern const offload::Routine kComplexInvert =
    dense_routine("cp_cfm_cholesky_invert", compute_cholesky_inverse);
extern const offload::Routine kPotri = dense_routine("cp_fm_potri", compute_cholesky_inverse);
extern const offload::Routine kTrtri =
    dense_routine("cp_fm_triangular_invert", compute_triangular_inverse);
extern const offload::Routine kComplexTrtri =
    dense_routine("cp_cfm_triangular_invert", compute_triangular_inverse);

SMMFORGE_TAKE_DENSE(__cp_fm_cholesky_MOD_cp_fm_cholesky_decompose, kCholesky,
                    plan_cholesky(call, Type::kF64))
SMMFORGE_TAKE_DENSE(__cp_fm_cholesky_MOD_cp_fm_cholesky_invert, kInvert,
                    plan_cholesky(call, Type::kF64))
SMMFORGE_TAKE_DENSE(__cp_fm_basic_linalg_MOD_cp_fm_potrf, kPotrf, plan_lapack_cholesky(call))
SMMFORGE_TAKE_DENSE(__cp_fm_basic_linalg_MOD_cp_fm_potri, kPotri, plan_lapack_cholesky(call))
SMMFORGE_TAKE_DENSE(__cp_fm_basic_linalg_MOD_cp_fm_triangular_invert, kTrtri,
                    plan_triangular_inverse(call, Type::kF64))
SMMFORGE_TAKE_DENSE(__cp_cfm_basic_linalg_MOD_cp_cfm_triangular_invert, kComplexTrtri,
                    plan_triangular_inverse(call, Type::kC128))

// These two moved to a module of their own in 2025.1.
SMMFORGE_TAKE_DENSE(__cp_cfm_cholesky_MOD_cp_cfm_cholesky_decompose, kComplexCholesky,
                    plan_cholesky(call, Type::kC128))
SMMFORGE_TAKE_DENSE(__cp_cfm_cholesky_MOD_cp_cfm_cholesky_invert, kComplexInvert,
                    plan_cholesky(call, Type::kC128))
SMMFORGE_TAKE_DENSE(__cp_cfm_basic_linalg_MOD_cp_cfm_cholesky_decompose, kComplexCholesky,
                    plan_cholesky(call, Type::kC128))
SMMFORGE_TAKE_DENSE(__cp_cfm_basic_linalg_MOD_cp_cfm_cholesky_invert, kComplexInvert,
                    plan_cholesky(call, Type::kC128))

}  // namespace smmforge::cp2k
