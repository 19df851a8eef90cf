#include "runtime/ops/product/patch_route.hpp"

#include "generator/chores/family.hpp"

namespace smmforge::plan {

Source PatchRoute::run(const Run& run) const {
  using chores::Chore;
  int* next_tickets = run.scratch<int>(tickets);
  run.context.backend->clear(next_tickets, parts.size() * sizeof(int), run.stream);
  const auto weights = filter.weigh(run);
  for (const Packing& each : packings) {
    chores::Arguments args = each.args;
    args.packing.values = args.packing.transposed != 0 ? run.b : run.a;
    args.packing.weights = weights.at(args.packing.transposed);
    args.packing.packed = run.scratch<char>(each.packed);
    run.context.run(chores::problem(Chore::kPack, type), args, run.stream, 0);
  }
  Source first = Source::kGeneric;
  for (const Part& part : parts) {
    patch::Arguments args = part.args;
    args.a = run.scratch<char>(part.a);
    args.b = run.scratch<char>(part.b);
    args.c = run.c;
    args.tickets = next_tickets++;
    args.partials = run.scratch(part.partials);
    args.scaling = run.scaling;
    const Source source = run.context.erased_run(part.problem, &args, run.stream, part.flops);
    if (&part == &parts.front()) first = source;
    if (args.jobs.cut == 0) continue;

    const patch::Shape shape = patch::Shape::of(part.problem);
    chores::Arguments sum{};
    sum.count = args.jobs.cut * part.pieces;
    sum.c = run.c;
    sum.scaling = run.scaling;
    sum.combining = {
        args.partials,
        args.targets + int64_t{args.jobs.whole} * kernel::patch::targets_in(part.pieces, 1),
        args.jobs,
        part.pieces,
        shape.units_m,
        shape.units_n};
    run.context.run(chores::problem(Chore::kCombine, type), sum, run.stream, 0);
  }
  return first;
}

}  // namespace smmforge::plan
