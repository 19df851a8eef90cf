// The C entry points of Gaussians on grids.
#include "runtime/api/boundary.hpp"
#include "runtime/ops/gaussians/list.hpp"

struct smmforge_gaussians : smmforge::ops::GaussianList {
  using GaussianList::GaussianList;
};

namespace smmforge {
namespace {

static_assert(sizeof(smmforge_gaussian_task) == sizeof(gaussians::Task) &&
              offsetof(smmforge_gaussian_task, apart) == offsetof(gaussians::Task, apart));

template <class T>
std::span<const T> counted(const T* array, int64_t count, int most, const char* name) {
  const size_t length = within(count, 0, most, text("the number of {}", name).c_str());
  return {length > 0 ? &required(array, name) : nullptr, length};
}

ops::GaussianSystem system_of(const smmforge_gaussian_input& input) {
  constexpr int kMostLevels = 256;
  constexpr int kMostPrimitives = 1000;
  constexpr int kMostSetsOrAtoms = 1 << 24;
  ops::GaussianSystem system;
  system.is_stepped = input.stepped != 0;
  for (const smmforge_grid_level& given :
       counted(input.levels, input.level_count, kMostLevels, "levels")) {
    gaussians::Level level{};
    for (int c = 0; c < 3; ++c) {
      level.period[c] = given.period[c];
      level.sides[c] = given.sides[c] != 0 ? given.sides[c] : given.period[c];
      level.shift[c] = given.shift[c];
      level.border[c] = given.border[c];
    }
    std::memcpy(level.step, given.steps, sizeof level.step);
    system.add_level(level);
  }
  std::vector<kernel::Range> kinds;
  for (const smmforge_gaussian_set& set :
       counted(input.sets, input.set_count, kMostSetsOrAtoms, "sets")) {
    if (within(set.kind, 0, kMostSetsOrAtoms, "a set's kind") < std::ssize(kinds))
      refuse("set {} is of kind {}, but the sets must be in the order of their kinds",
             system.sets.size(), set.kind);
    while (std::ssize(kinds) < set.kind) kinds.push_back(system.end_kind());
    system.add_set(set.l, set.functions,
                   counted(set.exponents, set.primitives, kMostPrimitives, "exponents"),
                   &required(set.weights, "weights"));
  }
  kinds.push_back(system.end_kind());
  for (const int32_t kind : counted(input.kinds, input.atom_count, kMostSetsOrAtoms, "kinds")) {
    if (kind < 0 || kind >= std::ssize(kinds))
      refuse("atom {} is of kind {}, which has no set", system.atoms.size(), kind);
    system.add_atom(&required(input.positions, "positions") + 3 * system.atoms.size(), kinds[kind]);
  }
  return system;
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_gaussians_create(smmforge_context* context,
                                          const smmforge_gaussian_input* input, void* stream,
                                          smmforge_gaussians** gaussians) {
  using namespace smmforge;
  return guarded([&] {
    required(gaussians, "gaussians") = nullptr;
    const auto given = read_struct(input, "input");
    const ops::GaussianSystem system = system_of(given);
    if (given.length < 0 || given.length > int64_t{1} << 48)
      refuse("length is {}, but must be from 0 to 2^48", given.length);
    const ops::ClientTasks client{
        counted(reinterpret_cast<const kernel::gaussians::Task*>(given.tasks), given.task_count,
                kMostEntries, "tasks"),
        up_to(static_cast<int>(given.level_count) - 1, 0), given.length};
    *gaussians =
        new smmforge_gaussians(required(context, "context"), system, std::span(&client, 1), stream);
  });
}

void smmforge_gaussians_destroy(smmforge_gaussians* gaussians) { delete gaussians; }

smmforge_status smmforge_gaussians_sizes(const smmforge_gaussians* gaussians, int64_t* points,
                                         int64_t* bytes) {
  using namespace smmforge;
  return guarded([&] {
    const ops::GaussianList& list = required(gaussians, "gaussians");
    if (points != nullptr) *points = list.points();
    if (bytes != nullptr) *bytes = static_cast<int64_t>(list.bytes());
  });
}

smmforge_status smmforge_gaussians_collocate(smmforge_context* context,
                                             const smmforge_gaussians* gaussians, int32_t tau,
                                             const double* density, double* grids, void* stream,
                                             smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    report(source, required(gaussians, "gaussians")
                       .collocate(required(context, "context"), tau != 0, density, grids, stream));
  });
}

smmforge_status smmforge_gaussians_integrate(smmforge_context* context,
                                             const smmforge_gaussians* gaussians, int32_t tau,
                                             const double* grids, double* blocks,
                                             const double* density, double* forces, double* virial,
                                             void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    report(source, required(gaussians, "gaussians")
                       .integrate(required(context, "context"), tau != 0, grids,
                                  {blocks, density, forces, virial}, stream));
  });
}
