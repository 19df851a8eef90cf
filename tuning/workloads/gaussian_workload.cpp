#include "tuning/workloads/gaussian_workload.hpp"

#include <cmath>

#include "generator/core/words.hpp"

namespace smmforge {
namespace {

constexpr int kMostPlainDegree = 2 * gaussians::kMostL;
constexpr int kMostTunedDegree = kMostPlainDegree + 2;

std::vector<double> repeated_grids(const GaussianRecipe& cell, std::span<const double> values,
                                   int repeats) {
  std::vector<double> all;
  for (const gaussians::Level& level : cell.system.levels) {
    for (int z = 0; z < repeats * level.sides[2]; ++z) {
      for (int y = 0; y < repeats * level.sides[1]; ++y) {
        const double* const row = &values[level.at(0, y % level.sides[1], z % level.sides[2])];
        for (int x = 0; x < repeats; ++x) all.insert(all.end(), row, row + level.sides[0]);
      }
    }
  }
  return all;
}

std::vector<double> repeated_blocks(std::span<const double> values, int repeats) {
  std::vector<double> all;
  for (int copy = 0; copy < repeats * repeats * repeats; ++copy)
    all.insert(all.end(), values.begin(), values.end());
  return all;
}

Case gaussian_case(gaussians::Operation operation, gaussians::Cell cell, int degree,
                   const CaseOptions& options) {
  constexpr int kMostRepeats = 8;
  constexpr double kBytesInCell = 1.2e5;
  const bool is_tau = degree > kMostPlainDegree;
  if (degree > kMostTunedDegree)
    refuse("polynomials of over {} terms along an axis are not tuned", kMostTunedDegree + 1);
  const double wanted =
      options.first > 0 ? options.first / 120.0 : options.streamed_bytes / kBytesInCell;
  const GaussianWork work{
      .operation = operation,
      .is_tau = is_tau,
      .repeats = std::clamp(static_cast<int>(std::cbrt(wanted) + 0.01), 1, kMostRepeats)};
  return {.name = text("{} liquid of degree {}", gaussians::kCellNames.at(static_cast<int>(cell)),
                       degree),
          .problem = gaussians::sweep_problem(operation, cell, degree),
          .make =
              [=] {
                return std::make_unique<GaussianWorkload>(
                    liquid_cell(cell, degree - work.added_degree()), work);
              },
          .fingerprint = std::to_string(work.repeats)};
}

std::vector<Case> gaussian_cases(gaussians::Operation operation, const Input& input,
                                 const CaseOptions& options) {
  if (options.type.value_or(Type::kF64) != Type::kF64)
    refuse("Gaussians are put on grids only in f64");
  std::vector<Case> cases;
  for (const SweepUse& use : input.sweeps) {
    if (use.operation != operation || use.degree > kMostTunedDegree) continue;
    cases.push_back(gaussian_case(operation, use.cell, use.degree, options));
    cases.back().weight = use.flops;
  }
  if (input.sizes.empty() && input.sweeps.empty())
    refuse(
        "Gaussians are given as a list of the numbers of terms along an axis, such as 1,2,3 for "
        "degrees 0 to 2");
  std::vector<gaussians::Cell> cells;
  for (const std::string& pattern : options.patterns) {
    const auto cell = index_of(pattern, gaussians::kCellNames);
    if (!cell)
      refuse("there is no pattern '{}'; choose from {}", pattern,
             joined(gaussians::kCellNames, " "));
    cells.push_back(static_cast<gaussians::Cell>(*cell));
  }
  for (const gaussians::Cell cell :
       cells.empty() ? std::vector{gaussians::Cell::kOrthorhombic, gaussians::Cell::kSkewed}
                     : cells) {
    for (const int terms : input.sizes)
      cases.push_back(gaussian_case(operation, cell, terms - 1, options));
  }
  return cases;
}

}  // namespace

GaussianRecipe repeated_cell(const GaussianRecipe& cell, int repeats) {
  if (repeats == 1) return cell;
  GaussianRecipe all{.system = cell.system};
  all.system.levels.clear();
  all.system.atoms.clear();
  for (gaussians::Level level : cell.system.levels) {
    for (int c = 0; c < 3; ++c) level.sides[c] = level.period[c] *= repeats;
    all.system.add_level(level);
  }
  const gaussians::Level& first = cell.system.levels.front();
  for (int copy = 0; copy < repeats * repeats * repeats; ++copy, all.length += cell.length) {
    const std::array place{copy % repeats, copy / repeats % repeats, copy / repeats / repeats};
    for (gaussians::Task task : cell.tasks) {
      for (int& atom : task.atom) atom += static_cast<int>(all.system.atoms.size());
      task.block += all.length;
      all.tasks.push_back(task);
    }
    for (gaussians::Atom atom : cell.system.atoms) {
      for (int c = 0; c < 3; ++c) {
        for (int e = 0; e < 3; ++e)
          atom.position[e] += place.at(c) * first.period[c] * first.step[c][e];
      }
      all.system.atoms.push_back(atom);
    }
  }
  return all;
}

GaussianRecipe liquid_cell(gaussians::Cell kind, int degree) {
  constexpr int kPeriod = 20;
  constexpr int kTasks = 120;
  constexpr double kStep = 0.25;
  constexpr std::array kExponents{0.5, 1.0, 1.7};
  Random random(degree + 1);
  const auto uniform = [&](double most) { return most * random.below(1 << 20) / (1 << 20); };
  GaussianRecipe recipe;
  ops::GaussianSystem& system = recipe.system;
  system.is_stepped = kind == gaussians::Cell::kOrthorhombic;
  const double shear = system.is_stepped ? 0 : 0.4 * kStep;
  system.add_level({.period = {kPeriod, kPeriod, kPeriod},
                    .sides = {kPeriod, kPeriod, kPeriod},
                    .step = {{kStep, 0, 0}, {shear, kStep, 0}, {shear, shear / 2, kStep}}});
  for (const int l : {degree / 2, degree - degree / 2}) {
    const int functions = 2 * l + 1;
    const Array weights = Array::random(
        Role::kInput, Type::kF64, std::ssize(kExponents) * functions * gaussians::monomials(l), l);
    system.add_set(l, functions, kExponents, weights.as<double>().data());
  }
  const kernel::Range sets = system.end_kind();
  while (std::ssize(system.atoms) < kTasks / 6) {
    const std::array position{uniform(kPeriod * kStep), uniform(kPeriod * kStep),
                              uniform(kPeriod * kStep)};
    system.add_atom(position.data(), sets);
  }
  while (std::ssize(recipe.tasks) < kTasks) {
    gaussians::Task task{.atom = {random.below(kTasks / 6), random.below(kTasks / 6)},
                         .set = {0, 1},
                         .primitive = {random.below(3), random.below(3)},
                         .apart = {uniform(1), uniform(1), uniform(1)}};
    task.radius = std::sqrt((10 + uniform(16)) /
                            (kExponents.at(task.primitive[0]) + kExponents.at(task.primitive[1])));
    recipe.add_task(task);
  }
  return recipe;
}

GaussianWorkload::GaussianWorkload(const GaussianRecipe& cell, const GaussianWork& work)
    : recipe_(repeated_cell(cell, work.repeats)), work_(work) {
  const Array density = Array::random(Role::kInput, Type::kF64, cell.length, 1);
  const Array potential = Array::random(Role::kInput, Type::kF64, cell.system.points(), 2);
  const GaussianReference reference(cell, work.is_tau, work.has_forces, density.as<double>(),
                                    potential.as<double>());
  arrays_ = {Array::of(Role::kInput, repeated_blocks(density.as<double>(), work.repeats)),
             Array::of(Role::kInput, repeated_grids(cell, potential.as<double>(), work.repeats))};
  const auto expect = [&](const std::vector<double>& values) {
    expected_.push_back(Array::of(Role::kOutput, values));
    arrays_.push_back(Array::poisoned(expected_.back().bytes()));
  };
  expect(work.operation == gaussians::Operation::kCollocate
             ? repeated_grids(cell, reference.grids, work.repeats)
             : repeated_blocks(reference.blocks, work.repeats));
  if (work.has_forces) expect(reference.forces);
  if (work.has_virial) expect(reference.virial);
  for (size_t i = 0; i < cell.tasks.size(); ++i) {
    const gaussians::Task& task = cell.tasks[i];
    degree_ = work.added_degree();
    for (int side = 0; side < 2; ++side)
      degree_ += cell.system.sets[cell.system.atoms[task.atom[side]].first_set + task.set[side]].l;
    most_degree_ = std::max(most_degree_, degree_);
    flops_ +=
        2.0 * (degree_ + 1) * static_cast<double>(reference.touched[i]) * std::pow(work.repeats, 3);
  }
}

Problem GaussianWorkload::problem() const {
  return gaussians::sweep_problem(work_.operation, recipe_.system.cell(), degree_);
}

double GaussianWorkload::bytes() const {
  return static_cast<double>(arrays_[0].bytes() + arrays_[1].bytes());
}

ParameterSource GaussianWorkload::call(const ops::Context& context, Pointers arrays,
                                       Stream stream) const {
  if (context_ != context.serial) {
    const ops::ClientTasks client{recipe_.tasks,
                                  up_to(static_cast<int>(recipe_.system.levels.size()) - 1, 0),
                                  recipe_.length};
    list_.emplace(context, recipe_.system, std::span(&client, 1), stream);
    context_ = context.serial;
  }
  const auto array = [&](size_t i) {
    return i < arrays.size() ? static_cast<double*>(arrays[i]) : nullptr;
  };
  if (work_.operation == gaussians::Operation::kCollocate)
    return list_->collocate(context, work_.is_tau, array(0), array(2), stream);
  return list_->integrate(context, work_.is_tau, array(1), {array(2), array(0), array(3), array(4)},
                          stream);
}

double GaussianWorkload::error(std::span<const Array> outputs) const {
  double worst = 0;
  for (size_t i = 0; i < expected_.size(); ++i)
    worst = std::max(worst, relative_error(outputs[i], Type::kF64, expected_[i]));
  return worst;
}

std::vector<Case> collocation_cases(const Input& input, const CaseOptions& options) {
  return gaussian_cases(gaussians::Operation::kCollocate, input, options);
}

std::vector<Case> integration_cases(const Input& input, const CaseOptions& options) {
  return gaussian_cases(gaussians::Operation::kIntegrate, input, options);
}

}  // namespace smmforge
