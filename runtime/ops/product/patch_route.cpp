#include "runtime/ops/product/patch_route.hpp"

#include <bit>

namespace smmforge::ops::product {

ParameterSource PatchRoute::launch(const Run& run) const {
  const Queue& queue = run.queue;
  int* next_tickets = run.scratch<int>(tickets);
  queue.backend().clear(next_tickets, launches.size() * sizeof(int), queue.stream);
  for (auto [pack, is_b, pieces, packed] : packings) {
    pack.values = is_b ? run.b : run.a;
    pack.weights = is_b ? run.b_weights : run.a_weights;
    pack.block_weights = is_b ? run.b_block_weights : run.a_block_weights;
    pack.packed = run.scratch<char>(packed);
    queue.each(planning::pack_family(), pack, pieces, pack.units == 1 ? 8 : kernel::kWarpSize,
               request.type);
  }
  ParameterSource first = ParameterSource::kGeneric;
  for (const Launch& each : launches) {
    kernel::patch::Arguments args = each.args;
    args.a = run.scratch<char>(each.a);
    args.b = run.scratch<char>(each.b);
    args.c = run.c;
    args.tickets = next_tickets++;
    args.partials = run.scratch(each.partials);
    args.scaling = run.scaling;
    prepare_if_captured(queue, each.problem);
    const ParameterSource source =
        queue.context->run(each.problem, {.on_gpu = args}, queue.stream, each.flops);
    if (&each == &launches.front()) first = source;
    const kernel::patch::Geometry g = args.geometry;
    queue.each(
        planning::pack_family(),
        kernel::pack::AddParts{.partials = args.partials,
                               .targets = args.targets + int64_t{args.jobs.whole} * g.pieces(),
                               .jobs = args.jobs,
                               .geometry = g,
                               .c = run.c,
                               .scaling = run.scaling},
        int64_t{args.jobs.cut} * g.pieces() * 8 * g.units_n,
        static_cast<int>(std::bit_ceil(8U * g.units_m)), request.type);
  }
  return first;
}

}  // namespace smmforge::ops::product
