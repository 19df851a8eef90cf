// CP2K's products of full matrices, and of full matrices with sparse ones.
#include "runtime/dropin/cp2k/dense/products.hpp"

#include "runtime/dropin/cp2k/dense/task.hpp"

namespace smmforge::cp2k {
namespace {

DensePlan plan_gemm(const FortranCall& call, Type type) {
  enum {
    kOperationA,
    kOperationB,
    kM,
    kN,
    kK,
    kFactor,
    kLeft,
    kRight,
    kOldFactor,
    kResult,
    kFirsts
  };
  const std::array operations{operation_named(call.value<char>(kOperationA)),
                              operation_named(call.value<char>(kOperationB))};
  // Each matrix's first column comes before its first row.
  const auto window_of = [&](int matrix, int rows, int cols) {
    if (matrix < 2 && operations.at(matrix) != 0) std::swap(rows, cols);
    return Window{rows, cols, call.value(kFirsts + 2 * matrix + 1, 1) - 1,
                  call.value(kFirsts + 2 * matrix, 1) - 1};
  };
  const int m = call.value<int>(kM);
  const int n = call.value<int>(kN);
  const int k = call.value<int>(kK);
  const Window left = window_of(0, m, k);
  const Window right = window_of(1, k, n);
  const SharedPart a = FullMatrix(call.pointer(kLeft), type).part(left);
  const bool is_same = call.pointer(kLeft) == call.pointer(kRight) && left == right;
  return plan_product(
      {operations, factor_in(call, kFactor, type), factor_in(call, kOldFactor, type)}, a,
      is_same ? a : FullMatrix(call.pointer(kRight), type).part(right),
      FullMatrix(call.pointer(kResult), type).part(window_of(2, m, n)),
      Work::product(type, m, n, k));
}

DensePlan plan_symmetric_product(const FortranCall& call) {
  enum { kSide, kTriangle, kM, kN, kFactor, kSymmetric, kOther, kOldFactor, kResult };
  const bool is_left = side_named(call.value<char>(kSide)) == Side::kLeft;
  const Triangle triangle = triangle_named(call.value<char>(kTriangle));
  const Window window{call.value<int>(kM), call.value<int>(kN)};
  const int side = is_left ? window.rows : window.cols;
  const SharedPart a = FullMatrix(call.pointer(kSymmetric), Type::kF64).triangle(side, triangle);
  const SharedPart b = FullMatrix(call.pointer(kOther), Type::kF64).part(window);
  DenseProductArguments arguments{.alpha = call.value<double>(kFactor),
                                  .beta = call.value<double>(kOldFactor)};
  arguments.triangles.at(is_left ? 0 : 1) = triangle;
  return plan_product(arguments, is_left ? a : b, is_left ? b : a,
                      FullMatrix(call.pointer(kResult), Type::kF64).part(window),
                      Work::product(Type::kF64, window.rows, window.cols, side));
}

DensePlan plan_sparse_times_full(const FortranCall& call) {
  enum { kSparse, kFull, kResult, kCols, kFactor, kOldFactor };
  const SharedPart a = BlockPart::of(call.pointer(kSparse));
  const int cols = call.value<int>(kCols);
  const FullMatrix b(call.pointer(kFull), Type::kF64);
  const FullMatrix c(call.pointer(kResult), Type::kF64);
  const double converted = sizeof(double) * (1.0 * b.rows() * b.cols() + 1.0 * c.rows() * c.cols());
  return plan_product(
      {.alpha = call.value(kFactor, 1.0), .beta = call.value(kOldFactor, 0.0)}, a,
      b.part({b.rows(), cols}), c.part({c.rows(), cols}),
      Work::sparse_product(a->rows(), cols, a->cols()) + Work::redistribution(converted));
}

// A mode of 1 or -1 asks for the symmetric or antisymmetric half of V G^T.
DensePlan plan_sparse_plus_product(const FortranCall& call) {
  enum { kSparse, kLeft, kRight, kCols, kFactor, kKeepsPattern, kMode };
  const int cols = call.value<int>(kCols);
  const FullMatrix left(call.pointer(kLeft), Type::kF64);
  const SharedPart v = left.part({left.rows(), cols});
  const bool has_right = call.pointer(kRight) != nullptr;
  const SharedPart g =
      has_right ? FullMatrix(call.pointer(kRight), Type::kF64).part({left.rows(), cols}) : v;
  const int mode = has_right && std::abs(call.value(kMode, 0)) == 1 ? call.value(kMode, 0) : 0;
  const double alpha = call.value(kFactor, 1.0) / (mode != 0 ? 2 : 1);
  const double converted = sizeof(double) * (has_right ? 2.0 : 1.0) * left.rows() * left.cols();
  return plan_product(
      {.operations = {0, 1}, .alpha = alpha, .beta = 1, .swapped = mode * alpha}, v, g,
      BlockPart::of(call.pointer(kSparse), {call.flag(kKeepsPattern, true), true}),
      Work::sparse_product(v->rows(), v->rows(), cols) + Work::redistribution(converted));
}

}  // namespace

DensePlan plan_product(const DenseProductArguments& arguments, const PlannedInput& a,
                       const PlannedInput& b, const SharedPart& c, const Work& work) {
  DensePlan plan{.arguments = bytes_of(arguments), .inputs = {a, b}, .results = {c}, .work = work};
  if (arguments.beta != 0.0) plan.inputs.emplace_back(c);
  return plan;
}

void compute_dense_product(offload::Task& task) {
  DenseTask dense(task);
  const auto given = dense.arguments<DenseProductArguments>();
  const auto factor = [&](int which) {
    DenseMatrix matrix = dense.inputs()[which];
    const int operation = given.operations.at(which);
    if (const auto triangle = given.triangles.at(which)) make_hermitian(matrix, *triangle);
    if (given.inner) {
      const auto [first, end] = *given.inner;
      matrix = (which == 0) == (operation == 0) ? matrix.part(0, first, matrix.rows(), end - first)
                                                : matrix.part(first, 0, end - first, matrix.cols());
    }
    return ops::DenseFactor(matrix, operation > 0, operation == 2);
  };
  const ops::DenseFactor a = factor(0);
  const ops::DenseFactor b = factor(1);
  const DenseMatrix c = given.beta != 0.0
                            ? dense.inputs()[2]
                            : DenseMatrix(a.matrix.queue(), a.matrix.type(), a.rows(), b.cols());
  multiply_into(c, a, b, given.alpha, given.beta);
  if (given.swapped != 0)
    multiply_into(c, {b.matrix, !b.transposed}, {a.matrix, !a.transposed}, given.swapped, 1);
  dense.reply({c});
}

extern const offload::Routine kParallelGemm =
    dense_routine("parallel_gemm_fm", compute_dense_product);
extern const offload::Routine kComplexParallelGemm =
    dense_routine("parallel_gemm_cfm", compute_dense_product);
extern const offload::Routine kGemm = dense_routine("cp_fm_gemm", compute_dense_product);
extern const offload::Routine kComplexGemm = dense_routine("cp_cfm_gemm", compute_dense_product);
extern const offload::Routine kSymm = dense_routine("cp_fm_symm", compute_dense_product);
extern const offload::Routine kSparseTimesFull =
    dense_routine("cp_dbcsr_sm_fm_multiply", compute_dense_product);
extern const offload::Routine kSparsePlusProduct =
    dense_routine("cp_dbcsr_plus_fm_fm_t", compute_dense_product);

SMMFORGE_TAKE_DENSE(__parallel_gemm_api_MOD_parallel_gemm_fm, kParallelGemm,
                    plan_gemm(call, Type::kF64))
SMMFORGE_TAKE_DENSE(__parallel_gemm_api_MOD_parallel_gemm_cfm, kComplexParallelGemm,
                    plan_gemm(call, Type::kC128))
SMMFORGE_TAKE_DENSE(__cp_fm_basic_linalg_MOD_cp_fm_gemm, kGemm, plan_gemm(call, Type::kF64))
SMMFORGE_TAKE_DENSE(__cp_cfm_basic_linalg_MOD_cp_cfm_gemm, kComplexGemm,
                    plan_gemm(call, Type::kC128))
SMMFORGE_TAKE_DENSE(__cp_fm_basic_linalg_MOD_cp_fm_symm, kSymm, plan_symmetric_product(call))
SMMFORGE_TAKE_DENSE(__cp_dbcsr_operations_MOD_cp_dbcsr_sm_fm_multiply, kSparseTimesFull,
                    plan_sparse_times_full(call))
SMMFORGE_TAKE_DENSE(__cp_dbcsr_operations_MOD_cp_dbcsr_plus_fm_fm_t, kSparsePlusProduct,
                    plan_sparse_plus_product(call))

}  // namespace smmforge::cp2k
