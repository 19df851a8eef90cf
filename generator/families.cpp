#include "generator/families.hpp"

#include "generator/batch/family.hpp"
#include "generator/coo/family.hpp"
#include "generator/core/words.hpp"
#include "generator/dense/family.hpp"
#include "generator/elementwise/family.hpp"
#include "generator/fields/family.hpp"
#include "generator/gaussians/family.hpp"
#include "generator/hll/family.hpp"
#include "generator/norms/family.hpp"
#include "generator/pattern/family.hpp"
#include "generator/pencil/family.hpp"
#include "generator/probe/family.hpp"
#include "generator/product/blockwise/family.hpp"
#include "generator/product/patch/family.hpp"
#include "generator/product/planning/family.hpp"
#include "generator/scan/family.hpp"
#include "generator/smm/family.hpp"
#include "generator/sort_stack/family.hpp"
#include "generator/transpose/family.hpp"

namespace smmforge {
namespace {

std::vector<Problem> stack_samples() {
  return {smm::Shape{23, 23, 23}.problem(),
          smm::Shape{5, 5, 5, Type::kF32, true, smm::Sum::kOrdered}.problem(),
          smm::Shape{45, 45, 45}.problem(), smm::Shape{96, 96, 96, Type::kC128, false}.problem(),
          smm::Shape{.type = Type::kC64}.problem()};
}

std::vector<Problem> pencil_samples() {
  using enum pencil::Operation;
  using enum pencil::Layout;
  const auto sample = [](pencil::Operation operation, pencil::Layout home,
                         pencil::Layout first = {}, pencil::Layout second = {}) {
    return pencil::problem(operation, {{}, 32, home, {first, second}}, Type::kF32);
  };
  return {sample(kCopy, kX, kY, kZ), sample(kAdd, kX, kY, kZ),
          sample(kAxpby, kX),        sample(kDot, kZ),
          sample(kHalo, kX),         pencil::problem(kTotal, {}, Type::kF64)};
}

std::vector<Problem> hll_samples() {
  using enum hll::Operation;
  return {hll::problem(kMultiply, Type::kC128), hll::problem(kSumPieces, Type::kC128),
          hll::problem(kFill, Type::kC128), hll::problem(kMultiplyColumns, Type::kC128),
          hll::problem(kMultiply, Type::kC128, hll::Rows::kUneven)};
}

std::vector<Problem> elementwise_samples() {
  using namespace elementwise;
  std::vector<Problem> samples = family().problems(Type::kC64);
  samples.insert(
      samples.end(),
      {family().problem_of<Combine<1>>(Type::kF64),
       family().problem_of<CombineGroup<1>>(Type::kF64), family().problem_of<Norms>(Type::kF64),
       family().problem_of<Spread>(Type::kF64), family().problem_of<Collect>(Type::kF64)});
  return samples;
}

std::vector<Problem> sweep_samples(gaussians::Operation operation) {
  using enum gaussians::Cell;
  return {gaussians::sweep_problem(operation, kOrthorhombic, 2),
          gaussians::sweep_problem(operation, kSkewed, 7), gaussians::direct_problem(operation)};
}

template <class Arguments>
std::vector<Problem> passes_in(const MultipassFamily<Arguments>& family) {
  return {family.passes().begin(), family.passes().end()};
}

}  // namespace

const std::vector<RegisteredFamily>& registered_families() {
  constexpr bool kTuned = true;
  constexpr bool kHelper = false;
  static const auto& all = *new std::vector<RegisteredFamily>{
      {kTuned, stack_samples()},
      {kTuned, {transpose::problem(80, 80, Type::kF64), transpose::problem(0, 0, Type::kC128)}},
      {kTuned, {norms::problem(Type::kC64)}},
      {kTuned, pencil_samples()},
      {kTuned, hll_samples()},
      {kTuned, {batch::problem(23, 23, 23, Type::kF64)}},
      {kTuned,
       {patch::Shape{3, 3, 6}.problem(), patch::Shape{1, 2, 0, Type::kC64}.problem(),
        patch::Shape{0, 0, 0}.problem()}},
      {kTuned, {blockwise::problem(0, 0, Type::kF64)}},
      {kTuned, elementwise_samples()},
      {kTuned, sweep_samples(gaussians::Operation::kCollocate)},
      {kTuned, sweep_samples(gaussians::Operation::kIntegrate)},
      {kHelper,
       {gaussians::expansion_problem(gaussians::Operation::kCollocate, 1),
        gaussians::expansion_problem(gaussians::Operation::kIntegrate, gaussians::kMostL)}},
      {kHelper, gaussians::listing_family().problems(Type::kF64)},
      {kHelper, fields::family().problems(Type::kF64)},
      {kHelper,
       {fields::functional_problem({1, 1, 1, 1, 1}, 1), fields::functional_problem({.lyp = 1}, 2)}},
      {kHelper,
       {patch::Shape{.units_m = 3, .units_n = 3, .quads = 6, .masked = true}.problem(),
        patch::Shape{.units_m = 0, .units_n = 0, .masked = true}.problem()}},
      {kHelper, passes_in(scan::family())},
      {kHelper, passes_in(sort_stack::family())},
      {kHelper, passes_in(coo::family())},
      {kHelper, {probe::problem(Type::kF64)}},
      {kHelper, pattern::family().problems(Type::kF64)},
      {kHelper, pattern::census_family().problems(Type::kF64)},
      {kHelper, dense::family().problems(Type::kF64)},
      {kHelper, {pattern::unite_problem()}},
      {kHelper, {pattern::sum_up_problem()}},
      {kHelper, planning::family().problems(Type::kF64)},
      {kHelper, planning::pack_family().problems(Type::kF64)},
  };
  return all;
}

const Family* family_named(std::string_view name) {
  for (const RegisteredFamily& each : registered_families()) {
    if (each.is_tuned && same_word(each.family().name(), name)) return &each.family();
  }
  return nullptr;
}

}  // namespace smmforge
