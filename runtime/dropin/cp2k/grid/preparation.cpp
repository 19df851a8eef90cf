#include "runtime/dropin/cp2k/grid/preparation.hpp"

#include <set>

#include "runtime/backends/fft.hpp"
#include "runtime/dropin/cp2k/grid/shares.hpp"
#include "runtime/ops/fields/field.hpp"
#include "runtime/ops/gaussians/list.hpp"

namespace smmforge::cp2k {
namespace {

using Need = offload::Preparations::Need;

bool has_prepared = false;

bool is_allowed(Subject subject) { return session().settings().allows(subject); }

// Each kernel gets a thread, since the back end's queue has the matrices' kernels ahead of it.
void compile_ahead(Need need, const std::vector<Problem>& kernels) {
  static auto& known = *new std::set<Problem>;
  for (const Problem& problem : kernels) {
    if (!known.insert(problem).second) continue;
    session().prepare(need, [problem](const ops::Context& context) {
      context.backend->prepare(problem, nullptr);
    });
  }
}

// The first transform starts the library, and the first of a size plans it and loads its kernels.
offload::Preparations::Job transforming(const fields::Mesh& mesh) {
  return [mesh](const ops::Context& context) {
    ops::MeshField::zeros(own_queue(context), mesh).waves().field(mesh);
  };
}

}  // namespace

void prepare_first_calls(const std::vector<Problem>& kernels) {
  if (is_allowed(Subject::kGrids))
    compile_ahead(Need::kFirstCall, ops::GaussianList::first_kernels());
  if (is_allowed(Subject::kWaves)) {
    compile_ahead(Need::kFirstCall, fields::family().problems(Type::kF64));
    compile_ahead(Need::kFirstCall, kernels);
    if (!has_prepared) session().prepare(Need::kFirstCall, transforming({{{16, 16, 16}}}));
  }
  has_prepared = true;
}

void prepare_for(const TaskList& list) try {
  static auto& planned = *new std::set<Fft::Sides>;
  const ops::GaussianSystem& system = list.system();
  prepare_first_calls();
  compile_ahead(Need::kSpeed, ops::GaussianList::kernels_for(system, false));
  for (const gaussians::Level& level : system.levels) {
    if (!is_allowed(Subject::kWaves) || !planned.insert(std::to_array(level.period)).second)
      continue;
    session().prepare(Need::kSpeed,
                      transforming({{{level.period[0], level.period[1], level.period[2]}}}));
  }
} catch (const Failure&) {
  return;  // The list is not covered, and its calls will say why.
}

void prepare_for_forces(const TaskList& list) {
  compile_ahead(Need::kSpeed, ops::GaussianList::kernels_for(list.system(), true));
}

offload::Cost prepared(offload::Cost cost) {
  constexpr double kPreparingSeconds = 1;
  if (!has_prepared) cost.gpu_seconds += kPreparingSeconds;
  return cost;
}

}  // namespace smmforge::cp2k
