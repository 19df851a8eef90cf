// The three kernels of CP2K's orbital transformation. Its minimisers stay with CP2K: they read X
// and the gradient, but none of the matrices that the kernels keep, so those can stay on the GPU.
#include "runtime/dropin/cp2k/dense/call.hpp"
#include "runtime/dropin/cp2k/dense/ot_scope.hpp"
#include "runtime/dropin/cp2k/dense/task.hpp"
#include "runtime/dropin/cp2k/host/openmp.hpp"
#include "runtime/solvers/orbital_transformation.hpp"

namespace smmforge::cp2k {

extern const offload::Routine kOtPoint;
extern const offload::Routine kOtOrbitals;
extern const offload::Routine kOtGradient;

namespace {

using solvers::OrbitalTransformation;

// One spin's OT, whose kernels we can take. The pointers are to matrices of the host's.
struct Adopted {
  void* c0;
  void* s_c0;
  void* preconditioner = nullptr;
  void* x = nullptr;
  void* s_x = nullptr;
  Claim claim = {};
  bool gpu_has_point = false;  // It has done qs_ot_get_p for the present X.
  bool host_has_point = false;
  bool gpu_has_constraint = false;
};

// They are known by the address of CP2K's state.
std::map<void*, Adopted>& adopted_states() {
  static auto& all = *new std::map<void*, Adopted>;
  return all;
}

Adopted* find_adopted(void* state) {
  const auto found = adopted_states().find(state);
  return found != adopted_states().end() ? &found->second : nullptr;
}

Adopted& require_adopted(Adopted* ot, bool needs_point) {
  if (ot == nullptr) refuse("an OT with ROTATION or outside the SCF is not covered");
  if (needs_point && !ot->gpu_has_point) refuse("its qs_ot_get_p was forwarded");
  return *ot;
}

// The arguments of a release that we do not know must not be read.
bool follows_ot() {
  return !in_parallel_region() && session().obstacle().empty() &&
         session().settings().allows(Subject::kDense);
}

// Frees all pins, and the data of one state if it has any.
void drop_kept(void* state = nullptr) {
  std::vector<Claim> claims;
  for (const auto& [matrix, claim] : std::exchange(OtScope::get().pins, {}))
    claims.push_back(claim);
  if (const auto entry = adopted_states().extract(state)) claims.push_back(entry.mapped().claim);
  release(claims);
}

// No procedure gives C0 or says whether ROTATION is on. But qs_ot_get_orbitals consists of products
// alone, so a rehearsal shows both: without a rotation there are two, and the first begins with C0.
// ot_scf_init has just made S C0.
void adopt(void* state, void** x) {
  static const HostFunction<void(void**, void**, void*)> get_orbitals(
      "__qs_ot_MOD_qs_ot_get_orbitals");
  OtScope& scope = OtScope::get();
  drop_kept(state);
  if (!scope.last_product) return;  // This build's products do not reach us.
  const OtScope::Product made = *scope.last_product;
  scope.rehearsal.emplace();
  get_orbitals(x, x, state);
  const std::vector<OtScope::Product> products = std::exchange(scope.rehearsal, {}).value();
  if (products.size() != 2) return;
  void* const c0 = products[0].a;
  if (scope.overlap != nullptr && (made.a != scope.overlap || made.b != c0)) return;
  adopted_states().emplace(state, Adopted{c0, scope.overlap != nullptr ? made.c : c0});
}

// Before the host does a later kernel, it must have done the first.
void hand_back(Adopted* ot, void* state) {
  if (ot == nullptr || std::exchange(ot->host_has_point, true)) return;
  static const HostFunction<void(void**, void**, void*)> get_p("__qs_ot_MOD_qs_ot_get_p");
  get_p(&ot->x, &ot->s_x, state);
}

// The first kernel decides for all three, so it states the work of all. The host's Taylor series
// and its gradient come to about twenty products.
DensePlan plan_point(Adopted& ot) {
  const SharedPart x = BlockPart::of(ot.x);
  const double n = x->rows();
  const double k = x->cols();
  const Work work{
      .sparse_flops = k * k * (18 * n + 24 * k),
      .core_seconds = 25 * x->bytes() / 5e8,
      .message_seconds = 20 * 2e-4,
      .gpu_seconds = Work::eigensystem(Type::kF64, k).gpu_seconds + 2e-3 + x->bytes() / 5e9};
  DensePlan plan{.inputs = {x, BlockPart::of(ot.s_x)},
                 .work = work,
                 .state = &ot.claim,
                 .finish = [&ot](DensePlan::Numbers /*numbers*/) { ot.gpu_has_point = true; }};
  if (!ot.claim.is_filled)
    plan.inputs.insert(plan.inputs.end(), {BlockPart::of(ot.c0), BlockPart::of(ot.s_c0)});
  return plan;
}

OrbitalTransformation& kept_transformation(DenseTask& dense) {
  std::optional<OrbitalTransformation>& kept = dense.state<OrbitalTransformation>();
  if (!kept) refuse("the reference orbitals are no longer on the GPU");
  return *kept;
}

void compute_ot_point(offload::Task& task) {
  DenseTask dense(task);
  const std::vector<DenseMatrix>& in = dense.inputs();
  if (in.size() == 2) {
    kept_transformation(dense).move_to(in[0], in[1]);
  } else {
    OrbitalTransformation first(in[2], in[3]);
    first.move_to(in[0], in[1]);
    dense.state<OrbitalTransformation>() = std::move(first);
  }
  dense.reply({});
}

void compute_ot_orbitals(offload::Task& task) {
  DenseTask dense(task);
  dense.reply({kept_transformation(dense).orbitals()});
}

void compute_ot_gradient(offload::Task& task) {
  DenseTask dense(task);
  OrbitalTransformation& ot = kept_transformation(dense);
  if (dense.inputs().size() > 1) ot.constrain_by(dense.inputs()[1]);
  dense.reply({ot.gradient(dense.inputs()[0])});
}

void take_point(const FortranCall& call, const std::function<void()>& forward) {
  enum { kX, kSx, kState };
  if (OtScope::get().is_starting) adopt(call.pointer(kState), call.pointer<void*>(kX));
  Adopted* const ot = find_adopted(call.pointer(kState));
  if (ot != nullptr) {
    ot->x = call.value<void*>(kX);
    ot->s_x = call.value<void*>(kSx);
    ot->gpu_has_point = ot->host_has_point = false;
  }
  take_over(
      kOtPoint, [&] { return std::make_unique<DenseCall>(plan_point(require_adopted(ot, false))); },
      [&] { ot != nullptr ? hand_back(ot, call.pointer(kState)) : forward(); });
}

// Takes a kernel that follows qs_ot_get_p, and that writes one matrix.
void take_later_kernel(const offload::Routine& routine, void* state, void** result,
                       const std::function<void(Adopted&, DensePlan&)>& complete,
                       const std::function<void()>& forward) {
  Adopted* const found = find_adopted(state);
  const auto describe = [&] {
    Adopted& ot = require_adopted(found, true);
    DensePlan plan{.results = {BlockPart::of(*result)},
                   .work = Work::unavoidable(),
                   .state = &ot.claim,
                   .tolerance = kSolveTolerance};
    if (complete) complete(ot, plan);
    return std::make_unique<DenseCall>(std::move(plan));
  };
  take_over(routine, describe, [&] {
    hand_back(found, state);
    forward();
  });
}

// Runs the host's procedure with a flag of the scope set.
void forward_within(bool& flag, const std::function<void()>& forward) {
  const bool before = std::exchange(flag, follows_ot());
  forward();
  flag = before;
}

// The host applies its preconditioner, of whatever kind, to S C0. That goes into the matrix of the
// gradient, which either side will overwrite.
void take_gradient(const FortranCall& call, const std::function<void()>& forward) {
  enum { kByOrbitals, kX, kSx, kGradient, kState };
  const Adopted* const found = find_adopted(call.pointer(kState));
  if (found != nullptr && found->gpu_has_point && !found->gpu_has_constraint &&
      found->preconditioner != nullptr) {
    static const HostFunction<void(void*, void*, void*)> precondition(
        "__preconditioner_apply_MOD_apply_preconditioner_dbcsr");
    void* const gradient = call.value<void*>(kGradient);
    forward_within(OtScope::get().is_preconditioning,
                   [&] { precondition(found->preconditioner, found->s_c0, gradient); });
  }
  const auto complete = [&](Adopted& ot, DensePlan& plan) {
    plan.inputs = {BlockPart::of(call.value<void*>(kByOrbitals))};
    if (!ot.gpu_has_constraint)
      plan.inputs.emplace_back(
          BlockPart::of(ot.preconditioner != nullptr ? call.value<void*>(kGradient) : ot.s_c0));
    plan.finish = [&ot](DensePlan::Numbers /*numbers*/) { ot.gpu_has_constraint = true; };
  };
  take_later_kernel(kOtGradient, call.pointer(kState), call.pointer<void*>(kGradient), complete,
                    forward);
}

void forward_with_overlap(const FortranCall& call, int place, bool& flag,
                          const std::function<void()>& forward) {
  if (follows_ot()) OtScope::get().overlap = call.value<void*>(place);
  forward_within(flag, forward);
}

void note_preconditioner(const FortranCall& call) {
  drop_kept();
  if (Adopted* const ot = find_adopted(call.pointer(0))) {
    ot->preconditioner = call.value<void*>(1);
    ot->gpu_has_constraint = false;
  }
}

}  // namespace

const offload::Routine kOtPoint = dense_routine("qs_ot_get_p", compute_ot_point);
const offload::Routine kOtOrbitals = dense_routine("qs_ot_get_orbitals", compute_ot_orbitals);
const offload::Routine kOtGradient = dense_routine("qs_ot_get_derivative", compute_ot_gradient);

SMMFORGE_INTERCEPT(__qs_ot_MOD_qs_ot_get_p, take_point(call, forward))
SMMFORGE_INTERCEPT(__qs_ot_MOD_qs_ot_get_orbitals,
                   take_later_kernel(kOtOrbitals, call.pointer(2), call.pointer<void*>(0), {},
                                     forward))
SMMFORGE_INTERCEPT(__qs_ot_MOD_qs_ot_get_derivative, take_gradient(call, forward))

SMMFORGE_INTERCEPT(__qs_ot_scf_MOD_ot_scf_init, drop_kept();
                   forward_with_overlap(call, 1, OtScope::get().is_starting, forward))
SMMFORGE_INTERCEPT(__qs_ot_scf_MOD_ot_scf_mini,
                   forward_with_overlap(call, 3, OtScope::get().is_minimising, forward))
SMMFORGE_INTERCEPT(__preconditioner_apply_MOD_apply_preconditioner_dbcsr,
                   forward_within(OtScope::get().is_preconditioning, forward))
SMMFORGE_INTERCEPT(__qs_ot_MOD_qs_ot_new_preconditioner, note_preconditioner(call); forward())
SMMFORGE_INTERCEPT(__qs_ot_types_MOD_qs_ot_destroy, drop_kept(call.pointer(0)); forward())

}  // namespace smmforge::cp2k
