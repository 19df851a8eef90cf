#include "runtime/ops/gaussians/list.hpp"

#include <set>

#include "generator/scan/family.hpp"
#include "runtime/backends/prefix_sums.hpp"
#include "runtime/core/capture/capture.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops {
namespace {

using kernel::listing::Fault;

constexpr std::array kGaussianOperations{gaussians::Operation::kCollocate,
                                         gaussians::Operation::kIntegrate};

std::string cause_of(Fault fault, const gaussians::Task& task) {
  const auto both = [](const int(&pair)[2]) { return text("{} and {}", pair[0], pair[1]); };
  switch (fault) {
    case Fault::kLevel:
      return text("there is no level {}", task.level);
    case Fault::kMask:
      return text("its mask is {}, but must be from 0 to 63", task.mask);
    case Fault::kAtom:
      return text("one of the atoms {} does not exist", both(task.atom));
    case Fault::kSet:
      return text("one of the sets {} is not among its atom's", both(task.set));
    case Fault::kPrimitive:
      return text("one of the primitives {} is not among its set's", both(task.primitive));
    case Fault::kBlock:
      return text("its block at {} does not lie within the blocks' length", task.block);
    case Fault::kRadius:
      return text("its radius is {}", task.radius);
    case Fault::kReach:
      return text("its radius of {} reaches over {} points", task.radius, gaussians::kMostReach);
    default:
      return "its centre is not finite, or is over 1e9 points from the origin";
  }
}

// The device only counts the faults. This finds the first.
[[noreturn]] void refuse_first_fault(const GaussianSystem& system,
                                     std::span<const ClientTasks> clients) {
  const gaussians::System on_host{system.levels.data(), system.atoms.data(), system.sets.data(),
                                  system.exponents.data()};
  for (const ClientTasks& client : clients) {
    const kernel::listing::Part part{client.levels.data(), static_cast<int>(client.levels.size()),
                                     static_cast<int>(system.atoms.size()), 0, client.length};
    for (size_t i = 0; i < client.tasks.size(); ++i) {
      const Fault fault = kernel::listing::Placing{on_host, part, client.tasks[i]}.fault();
      if (fault != Fault::kNone)
        refuse("task {} is malformed: {}", i, cause_of(fault, client.tasks[i]));
    }
  }
  refuse("a task lies on the very limit of its reach");
}

Span checked_doubles(const Context& context, const double* array, int64_t count, const char* name) {
  if (count > 0) check_array(context, array, Type::kF64, name);
  return {array, count * size_of(Type::kF64), name};
}

}  // namespace

GaussianList::GaussianList(const Context& context, const GaussianSystem& system,
                           std::span<const ClientTasks> clients, Stream stream)
    : place_(context.backend->place(stream)),
      cell_(system.cell()),
      most_l_(system.most_l()),
      atoms_(static_cast<int>(system.atoms.size())),
      points_(system.points()) {
  if (context.backend->is_capturing(stream)) refuse("listing cannot be captured in a CUDA graph");
  if (context.on_gpu() && context.settings.deterministic)
    refuse("SMMFORGE_DETERMINISTIC is set, but a GPU adds Gaussians up in no fixed order");
  const Queue queue{&context, context.backend->own_stream(stream), Lifetime::kOwnStream};
  storage_ = std::make_shared<Storage>(queue);
  const int most_degree = 2 * most_l_ + static_cast<int>(layouts_.size()) - 1;
  const std::vector<double> conversions = system.conversions(most_degree);
  expansion_ = {.system = {storage_->copy_of(system.levels), storage_->copy_of(system.atoms),
                           storage_->copy_of(system.sets), storage_->copy_of(system.exponents),
                           storage_->copy_of(system.weights)},
                .powers = storage_->copy_of(GaussianSystem::powers(most_degree)),
                .conversions = storage_->copy_of(conversions),
                .conversions_each = static_cast<int>(conversions.size() /
                                                     std::max<size_t>(system.levels.size(), 1)),
                .is_skewed = cell_ == gaussians::Cell::kSkewed};
  const Grouping grouping(system, *storage_);
  const std::vector<int> is_used = place_tasks(queue, system, clients, grouping);
  visits_.emplace(queue, *storage_, system, expansion_.system, grouping, is_used);
  lay_out_polynomials(queue);
  usage_ = context.backend->track_usage(storage_, stream);
  queue.wait();
}

// Returns for each key whether a task has it.
std::vector<int> GaussianList::place_tasks(const Queue& queue, const GaussianSystem& system,
                                           std::span<const ClientTasks> clients,
                                           const Grouping& grouping) {
  int64_t count = 0;
  for (const ClientTasks& client : clients) count += std::ssize(client.tasks);
  gaussians::System& placed = expansion_.system;
  placed.count = within(count, 0, kMostEntries, "the number of tasks");
  Storage scratch(queue, Lifetime::kCall);
  std::vector<int> is_used(grouping.key_count() + 1);
  kernel::listing::Place place{.system = placed,
                               .keys = grouping.keys,
                               .is_stepped = system.is_stepped,
                               .tasks = storage_->room_for<gaussians::Task>(count),
                               .gaussians = storage_->room_for<gaussians::Gaussian>(count),
                               .is_used = scratch.zeros<int>(is_used.size())};
  place.faults = place.is_used + grouping.key_count();
  placed.tasks = place.tasks;
  placed.gaussians = place.gaussians;
  for (const ClientTasks& client : clients) {
    place.part = {scratch.copy_of(client.levels), static_cast<int>(client.levels.size()), atoms_,
                  length_, client.length};
    Storage::upload(queue, place.tasks, client.tasks.data(), client.tasks.size_bytes());
    queue.each(gaussians::listing_family(), place, std::ssize(client.tasks));
    place.tasks += client.tasks.size();
    place.gaussians += client.tasks.size();
    length_ += client.length;
  }
  queue.backend().download(is_used.data(), place.is_used, is_used.size() * sizeof(int),
                           queue.stream);
  if (is_used.back() > 0) refuse_first_fault(system, clients);
  return is_used;
}

void GaussianList::lay_out_polynomials(const Queue& queue) {
  const int count = expansion_.system.count;
  const Buffer terms = queue.scratch<int>(count);
  for (int added = 0; Layout & layout : layouts_) {
    auto* const firsts = storage_->room_for<Index>(count + 1);
    queue.each(gaussians::listing_family(),
               kernel::listing::CountTerms{expansion_.system.gaussians, added++, terms.as<int>()},
               count);
    prefix_sums(queue.backend(), {.input = terms.as<int>(), .wide_output = firsts, .count = count},
                queue.stream);
    layout = {firsts, queue.read(firsts + count)};
  }
}

Queue GaussianList::queue_for(const Context& context, Stream stream) const {
  check_place(context, place_, stream, "the list");
  return {&context, stream, Lifetime::kCall};
}

kernel::expansion::Arguments GaussianList::expansion_of(bool is_tau, int added_degree,
                                                        const Buffer& polynomials) const {
  kernel::expansion::Arguments args = expansion_;
  args.is_tau = is_tau;
  args.added_degree = added_degree;
  args.firsts = layouts_.at(added_degree).firsts;
  args.polynomials = polynomials.as<double>();
  return args;
}

ParameterSource GaussianList::sweep(const Queue& queue, gaussians::Operation operation,
                                    const kernel::expansion::Arguments& expansion,
                                    double* grids) const {
  ParameterSource source = ParameterSource::kGeneric;
  gaussians::Sweep args = visits_->sweep;
  args.firsts = expansion.firsts;
  args.polynomials = expansion.polynomials;
  args.grids = grids;
  for (const SweepShare& share : visits_->shares) {
    args.portions = visits_->sweep.portions + share.portions.begin;
    args.count = share.portions.end - share.portions.begin;
    args.task_degree = share.degree;
    args.degree = share.degree + expansion.added_degree;
    if (share.is_sharp) {
      queue.context->run(gaussians::direct_problem(operation), args, queue.stream);
    } else {
      if (Capture* capture = queue.context->capture.get()) {
        // This counts every portion as full. The CPU has no portions.
        constexpr double kPoints = gaussians::kLongestPortion * gaussians::kBrickPoints;
        capture->add_sweep(gaussians::kOperationNames.at(static_cast<int>(operation)),
                           gaussians::kCellNames.at(static_cast<int>(cell_)), args.degree,
                           2 * kPoints * (args.degree + 1) * std::max(args.count, 1));
      }
      source = queue.context->run(gaussians::sweep_problem(operation, cell_, args.degree), args,
                                  queue.stream);
    }
  }
  return source;
}

ParameterSource GaussianList::collocate(const Context& context, bool is_tau, const double* density,
                                        double* grids, Stream stream) const {
  const Queue queue = queue_for(context, stream);
  check_apart(checked_doubles(context, density, length_, "density"),
              checked_doubles(context, grids, points_, "grids"));
  const UsageTracker::Scope use(*usage_, stream);
  queue.backend().clear(grids, points_ * sizeof(double), stream);
  if (visits_->shares.empty()) return ParameterSource::kGeneric;
  const int added_degree = is_tau ? 2 : 0;
  const Buffer coefficients = queue.scratch<double>(layouts_.at(added_degree).terms);
  kernel::expansion::Arguments args = expansion_of(is_tau, added_degree, coefficients);
  args.density = density;
  context.run(gaussians::expansion_problem(gaussians::Operation::kCollocate, most_l_), args,
              stream);
  return sweep(queue, gaussians::Operation::kCollocate, args, grids);
}

ParameterSource GaussianList::integrate(const Context& context, bool is_tau, const double* grids,
                                        const Integrals& results, Stream stream) const {
  const Queue queue = queue_for(context, stream);
  const bool has_forces = results.forces != nullptr;
  const bool has_virial = results.virial != nullptr;
  if (has_virial && !has_forces) refuse("the virial comes only with the forces");
  const std::array arrays{
      checked_doubles(context, grids, points_, "grids"),
      checked_doubles(context, results.density, has_forces ? length_ : 0, "density"),
      checked_doubles(context, results.blocks, length_, "blocks"),
      checked_doubles(context, results.forces, has_forces ? int64_t{3} * atoms_ : 0, "forces"),
      checked_doubles(context, results.virial, has_virial ? 9 : 0, "virial")};
  const std::span outputs = std::span(arrays).subspan(2);
  for (const Span& output : outputs) {
    for (const Span& other : std::span(arrays.data(), &output)) check_apart(other, output);
  }
  const UsageTracker::Scope use(*usage_, stream);
  for (const Span& output : outputs) {
    if (output.bytes > 0)
      queue.backend().clear(const_cast<void*>(output.start), output.bytes, stream);
  }
  if (visits_->shares.empty()) return ParameterSource::kGeneric;

  const int added_degree = (is_tau ? 2 : 0) + (has_forces ? 1 : 0) + (has_virial ? 1 : 0);
  const Index terms = layouts_.at(added_degree).terms;
  const Index sums = terms + (has_virial ? int64_t{9} * atoms_ : 0);
  const Buffer moments = queue.scratch<double>(sums);
  queue.backend().clear(moments.as(), sums * sizeof(double), stream);
  kernel::expansion::Arguments args = expansion_of(is_tau, added_degree, moments);
  args.density = results.density;
  args.blocks = results.blocks;
  args.forces = results.forces;
  args.virials = has_virial ? moments.as<double>() + terms : nullptr;
  const ParameterSource source =
      sweep(queue, gaussians::Operation::kIntegrate, args, const_cast<double*>(grids));
  context.run(gaussians::expansion_problem(gaussians::Operation::kIntegrate, most_l_), args,
              stream);
  queue.each(gaussians::listing_family(),
             kernel::listing::SumVirial{args.virials, atoms_, results.virial}, has_virial ? 9 : 0,
             kernel::kWarpSize);
  return source;
}

std::vector<Problem> GaussianList::first_kernels() {
  std::vector<Problem> problems = gaussians::listing_family().problems(Type::kF64);
  for (const gaussians::Operation operation : kGaussianOperations) {
    problems.push_back(gaussians::expansion_problem(operation, gaussians::kUsualL));
    problems.push_back(gaussians::direct_problem(operation));
  }
  append_passes(problems, scan::family());
  return problems;
}

// The forces and the virial raise an integration's degree by two.
std::vector<Problem> GaussianList::kernels_for(const GaussianSystem& system, bool has_forces) {
  std::set<Problem> problems;
  for (const gaussians::Set& a : system.sets) {
    for (const gaussians::Set& b : system.sets) {
      problems.insert(
          gaussians::sweep_problem(gaussians::Operation::kCollocate, system.cell(), a.l + b.l));
      for (int added = 0; added <= (has_forces ? 2 : 0); ++added)
        problems.insert(gaussians::sweep_problem(gaussians::Operation::kIntegrate, system.cell(),
                                                 a.l + b.l + added));
    }
  }
  for (const gaussians::Operation operation : kGaussianOperations)
    problems.insert(gaussians::expansion_problem(operation, system.most_l()));
  return {problems.begin(), problems.end()};
}

}  // namespace smmforge::ops
