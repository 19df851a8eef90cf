// CP2K's eigensolvers for Hermitian matrices, plain and generalised.
#include "runtime/dropin/cp2k/dense/call.hpp"
#include "runtime/dropin/cp2k/dense/task.hpp"

namespace smmforge::cp2k {
namespace {

// It is negative if the input does not ask for the check.
double eps_check_diag = -1;

void note_eps_check_diag(const FortranCall& call) {
  if (const Release* known = find_release(version_line()))
    eps_check_diag = call.value<double>(known->place_of_eps_check_diag());
}

struct EigenArguments {
  int vectors;  // that go back
  int values;   // The vectors of these are checked.
  double eps_check;
  bool finds_residual;
};

// The numbers of the reply are the eigenvalues, and then the largest element of A V - V diag(w).
DensePlan plan_eigensystem(std::vector<PlannedInput> inputs, const SharedPart& vectors,
                           const Descriptor<double>& values, int* info) {
  const Type type = vectors->type();
  const int n = vectors->rows();
  const int count = static_cast<int>(std::min<ptrdiff_t>(n, values.extent()));
  // gfortran may give the stride of a contiguous array as 0.
  const auto value = [=](int i) -> double& {
    return values.base[i * (values.dimensions[0].stride != 0 ? values.dimensions[0].stride : 1)];
  };
  Work work = Work::eigensystem(type, n);
  if (inputs.size() > 1)
    work = work + Work::factorisation(type, n) + Work::triangular(type, n, 3 * n);
  const double tolerance = inputs.size() > 1 ? kSolveTolerance : 1e-10;
  return {.arguments = bytes_of(
              EigenArguments{vectors->cols(), count, eps_check_diag, session().settings().verify}),
          .inputs = std::move(inputs),
          .results = {vectors},
          .work = work,
          .tolerance = tolerance,
          .compare =
              [=](DensePlan::Numbers numbers, Comparison& comparison) {
                for (int i = 0; i < count; ++i) comparison.add(numbers[i], value(i));
                comparison.add(numbers.back(), 0);
                comparison.largest_element =
                    std::max({comparison.largest_element, -numbers[0], numbers[n - 1]});
              },
          .finish =
              [=](DensePlan::Numbers numbers) {
                for (int i = 0; i < count; ++i) value(i) = numbers[i];
                if (info != nullptr) *info = 0;
              }};
}

DensePlan plan_plain_eigensystem(const FortranCall& call, Type type) {
  enum { kMatrix, kVectors, kValues, kInfo };
  const FullMatrix a(call.pointer(kMatrix), type);
  const int n = a.side();
  return plan_eigensystem({a.triangle(n, Triangle::kUpper)},
                          FullMatrix(call.pointer(kVectors), type).part({n, n}),
                          *call.pointer<Descriptor<double>>(kValues),
                          is_complex(type) ? nullptr : call.pointer<int>(kInfo));
}

DensePlan plan_generalised_eigensystem(const FortranCall& call, Type type) {
  enum { kMatrix, kMetric, kVectors, kValues };
  const FullMatrix a(call.pointer(kMatrix), type);
  const int n = a.side();
  const auto& values = *call.pointer<Descriptor<double>>(kValues);
  return plan_eigensystem(
      {a.whole(), FullMatrix(call.pointer(kMetric), type).triangle(n, Triangle::kUpper)},
      FullMatrix(call.pointer(kVectors), type).part({n, static_cast<int>(values.extent())}), values,
      nullptr);
}

double largest_residual(const DenseMatrix& a, const DenseMatrix& vectors,
                        std::span<const double> values) {
  make_hermitian(a, Triangle::kUpper);
  const DenseMatrix residual = duplicate(vectors);
  scale_columns(residual, values);
  multiply_into(residual, a, vectors, 1, -1);
  return largest_element(residual);
}

// With a metric B = U^H U, the vectors are U^-1 times those of U^-H A U^-1. If they fail the check,
// CP2K does the call, and warns or aborts if its own fail too.
void compute_eigensystem(offload::Task& task) {
  DenseTask dense(task);
  const auto given = dense.arguments<EigenArguments>();
  const DenseMatrix& a = dense.inputs().front();
  const DenseMatrix& metric = dense.inputs().back();
  const bool has_metric = dense.inputs().size() > 1;
  if (has_metric) {
    cholesky(metric, Triangle::kUpper);
    apply(Side::kRight, {metric, Triangle::kUpper, true}, a);
    apply(Side::kLeft, {adjoint(metric), Triangle::kUpper, true}, a);
  }
  const DenseMatrix all = given.finds_residual ? duplicate(a) : a;
  std::vector<double> numbers = diagonalise(all, Triangle::kUpper);
  numbers.push_back(given.finds_residual ? largest_residual(a, all, numbers) : 0);
  if (given.eps_check >= 0 &&
      !(distance_from_orthonormal(all.first_columns(given.values)) <= given.eps_check)) {
    refuse("the eigenvectors are not orthonormal to within EPS_CHECK_DIAG");
  }
  DenseMatrix vectors = all.first_columns(given.vectors);
  if (has_metric) apply(Side::kLeft, {metric, Triangle::kUpper, true}, vectors);
  dense.agree_on(vectors);
  dense.agree_on(numbers);
  dense.reply({vectors}, numbers);
}

}  // namespace

extern const offload::Routine kEigensolver =
    dense_routine("choose_eigv_solver", compute_eigensystem);
extern const offload::Routine kSyevd = dense_routine("cp_fm_syevd", compute_eigensystem);
extern const offload::Routine kHeevd = dense_routine("cp_cfm_heevd", compute_eigensystem);
extern const offload::Routine kGeeig = dense_routine("cp_fm_geeig", compute_eigensystem);
extern const offload::Routine kComplexGeeig = dense_routine("cp_cfm_geeig", compute_eigensystem);

SMMFORGE_INTERCEPT(__cp_fm_diag_MOD_diag_init, note_eps_check_diag(call); forward())
SMMFORGE_TAKE_DENSE(__cp_fm_diag_MOD_choose_eigv_solver, kEigensolver,
                    plan_plain_eigensystem(call, Type::kF64))
SMMFORGE_TAKE_DENSE(__cp_fm_diag_MOD_cp_fm_syevd, kSyevd, plan_plain_eigensystem(call, Type::kF64))
SMMFORGE_TAKE_DENSE(__cp_cfm_diag_MOD_cp_cfm_heevd, kHeevd,
                    plan_plain_eigensystem(call, Type::kC128))
SMMFORGE_TAKE_DENSE(__cp_fm_diag_MOD_cp_fm_geeig, kGeeig,
                    plan_generalised_eigensystem(call, Type::kF64))
SMMFORGE_TAKE_DENSE(__cp_cfm_diag_MOD_cp_cfm_geeig, kComplexGeeig,
                    plan_generalised_eigensystem(call, Type::kC128))

}  // namespace smmforge::cp2k
