// CP2K's copies between sparse and full matrices, and from one triangle to the other. They do no
// arithmetic, but the GPU reorders elements much faster than CP2K's ranks exchange them.
#include "runtime/dropin/cp2k/dense/call.hpp"
#include "runtime/dropin/cp2k/dense/task.hpp"

namespace smmforge::cp2k {
namespace {

DensePlan plan_copy(const SharedPart& from, const SharedPart& to) {
  return {
      .inputs = {from}, .results = {to}, .work = Work::redistribution(to->bytes()), .tolerance = 0};
}

DensePlan plan_copy_to_full(const FortranCall& call) {
  enum { kSparse, kFull };
  return plan_copy(BlockPart::of(call.pointer(kSparse)),
                   FullMatrix(call.pointer(kFull), Type::kF64).whole());
}

DensePlan plan_copy_to_sparse(const FortranCall& call) {
  enum { kFull, kSparse, kKeepsPattern };
  return plan_copy(
      FullMatrix(call.pointer(kFull), Type::kF64).whole(),
      BlockPart::of(call.pointer(kSparse), {.keeps_pattern = call.flag(kKeepsPattern)}));
}

void compute_copy(offload::Task& task) {
  DenseTask dense(task);
  dense.reply(dense.inputs());
}

DensePlan plan_mirror(void* matrix, Triangle given) {
  const FullMatrix a(matrix, Type::kF64);
  const SharedPart other =
      a.triangle(a.side(), given == Triangle::kUpper ? Triangle::kLower : Triangle::kUpper);
  return {.arguments = bytes_of(given),
          .inputs = {a.triangle(a.side(), given)},
          .results = {other},
          .work = {.core_seconds = other->bytes() * 1.2e-8},
          .tolerance = 0};
}

void compute_mirror(offload::Task& task) {
  DenseTask dense(task);
  make_hermitian(dense.inputs()[0], dense.arguments<Triangle>());
  dense.reply(dense.inputs());
}

}  // namespace

extern const offload::Routine kCopyToFull = dense_routine("copy_dbcsr_to_fm", compute_copy);
extern const offload::Routine kCopyToSparse = dense_routine("copy_fm_to_dbcsr", compute_copy);
extern const offload::Routine kMirror = dense_routine("cp_fm_uplo_to_full", compute_mirror);

SMMFORGE_TAKE_DENSE(__cp_dbcsr_operations_MOD_copy_dbcsr_to_fm, kCopyToFull,
                    plan_copy_to_full(call))
SMMFORGE_TAKE_DENSE(__cp_dbcsr_operations_MOD_copy_fm_to_dbcsr, kCopyToSparse,
                    plan_copy_to_sparse(call))

// The second name is that before 2025.2.
SMMFORGE_TAKE_DENSE(__cp_fm_basic_linalg_MOD_cp_fm_uplo_to_full, kMirror,
                    plan_mirror(call.pointer(0), triangle_named(call.value(2, 'U'))))
SMMFORGE_TAKE_DENSE(__cp_fm_basic_linalg_MOD_cp_fm_upper_to_full, kMirror,
                    plan_mirror(call.pointer(0), Triangle::kUpper))

}  // namespace smmforge::cp2k
