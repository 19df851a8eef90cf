// CP2K's products and solves with a triangle of a full matrix.
#include "runtime/dropin/cp2k/dense/call.hpp"
#include "runtime/dropin/cp2k/dense/task.hpp"

namespace smmforge::cp2k {
namespace {

struct TriangleArguments {
  Side side;
  Triangle triangle = Triangle::kUpper;
  int operation;
  bool inverted;
  bool unit_diagonal = false;
  ops::Number alpha = 1;
};

DensePlan plan_with_triangle(const TriangleArguments& given, const FullMatrix& t,
                             const SharedPart& from, const SharedPart& to) {
  const int side = given.side == Side::kLeft ? to->rows() : to->cols();
  const int lines = given.side == Side::kLeft ? to->cols() : to->rows();
  return {.arguments = bytes_of(given),
          .inputs = {t.triangle(side, given.triangle), from},
          .results = {to},
          .work = Work::triangular(to->type(), side, lines),
          .tolerance = given.inverted ? kSolveTolerance : 1e-10};
}

DensePlan plan_triangular_product(const FortranCall& call, Type type) {
  enum {
    kTriangular,
    kMatrix,
    kSide,
    kOperation,
    kInvert,
    kTriangle,
    kUnit,
    kRows,
    kCols,
    kFactor
  };
  const FullMatrix b(call.pointer(kMatrix), type);
  const SharedPart part = b.part({call.value(kRows, b.rows()), call.value(kCols, b.cols())});
  return plan_with_triangle(
      {.side = side_named(call.value(kSide, 'L')),
       .triangle = triangle_named(call.value(kTriangle, 'U')),
       .operation = is_complex(type) ? operation_named(call.value(kOperation, 'N'))
                                     : static_cast<int>(call.flag(kOperation)),
       .inverted = call.flag(kInvert),
       .unit_diagonal = call.flag(kUnit),
       .alpha = factor_in(call, kFactor, type)},
      {call.pointer(kTriangular), type}, part, part);
}

DensePlan plan_restore(const FortranCall& call) {
  enum { kMatrix, kCols, kFactor, kResult, kAction, kSide, kOperation };
  const char action = call.value<char>(kAction);
  if (action != 'S' && action != 'M') refuse("the operation is neither SOLVE nor MULTIPLY");
  const FullMatrix a(call.pointer(kMatrix), Type::kF64);
  const Window window{a.rows(), call.value<int>(kCols)};
  return plan_with_triangle({.side = side_named(call.value(kSide, 'L')),
                             .operation = operation_named(call.value(kOperation, 'N')),
                             .inverted = action == 'S'},
                            {call.pointer(kFactor), Type::kF64}, a.part(window),
                            FullMatrix(call.pointer(kResult), Type::kF64).part(window));
}

void compute_triangular_product(offload::Task& task) {
  DenseTask dense(task);
  const auto given = dense.arguments<TriangleArguments>();
  const ops::DenseFactor t(dense.inputs()[0], given.operation > 0, given.operation == 2);
  apply(given.side, {t, given.triangle, given.inverted, given.unit_diagonal}, dense.inputs()[1],
        given.alpha);
  dense.reply({dense.inputs()[1]});
}

DensePlan plan_reduction(const FortranCall& call) {
  enum { kMatrix, kFactor, kProblem };
  const int problem = call.value(kProblem, 1);
  if (problem < 1 || problem > 3) refuse("the type of the problem is not 1, 2 or 3");
  const FullMatrix a(call.pointer(kMatrix), Type::kF64);
  const int n = a.rows();
  const SharedPart part = a.triangle(n, Triangle::kUpper);
  return {
      .arguments = bytes_of(problem),
      .inputs = {FullMatrix(call.pointer(kFactor), Type::kF64).triangle(n, Triangle::kUpper), part},
      .results = {part},
      .work = Work::triangular(Type::kF64, n, 2 * n),
      .tolerance = kSolveTolerance};
}

// The first type of problem becomes U^-T A U^-1, and the other two become U A U^T.
void compute_reduction(offload::Task& task) {
  DenseTask dense(task);
  const bool solves = dense.arguments<int>() == 1;
  const DenseMatrix& u = dense.inputs()[0];
  const DenseMatrix& a = dense.inputs()[1];
  make_hermitian(a, Triangle::kUpper);
  apply(Side::kLeft, {{u, solves}, Triangle::kUpper, solves}, a);
  apply(Side::kRight, {{u, !solves}, Triangle::kUpper, solves}, a);
  dense.reply({a});
}

}  // namespace

extern const offload::Routine kTrmm =
    dense_routine("cp_fm_triangular_multiply", compute_triangular_product);
extern const offload::Routine kComplexTrmm =
    dense_routine("cp_cfm_triangular_multiply", compute_triangular_product);
extern const offload::Routine kRestore =
    dense_routine("cp_fm_cholesky_restore", compute_triangular_product);
extern const offload::Routine kReduce = dense_routine("cp_fm_cholesky_reduce", compute_reduction);

SMMFORGE_TAKE_DENSE(__cp_fm_basic_linalg_MOD_cp_fm_triangular_multiply, kTrmm,
                    plan_triangular_product(call, Type::kF64))
SMMFORGE_TAKE_DENSE(__cp_cfm_basic_linalg_MOD_cp_cfm_triangular_multiply, kComplexTrmm,
                    plan_triangular_product(call, Type::kC128))
SMMFORGE_TAKE_DENSE(__cp_fm_cholesky_MOD_cp_fm_cholesky_restore, kRestore, plan_restore(call))
SMMFORGE_TAKE_DENSE(__cp_fm_cholesky_MOD_cp_fm_cholesky_reduce, kReduce, plan_reduction(call))

}  // namespace smmforge::cp2k
