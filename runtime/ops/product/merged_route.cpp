#include "runtime/ops/product/merged_route.hpp"

#include "runtime/ops/product/routes.hpp"

namespace smmforge::ops::product {

MergedRoute::MergedRoute(const Request& from, const MergedMatrices& merged)
    : Route(from), merged_(merged) {
  for (size_t i = 0; i < merged.size(); ++i)
    copies_.at(i) = workspace.take(merged.at(i).length * size_of(from.type));
  if (!merged[0].has_gaps && !merged[1].has_gaps && !from.has_exact_filter()) return;
  fallback_ = make_blockwise_route(from);
  not_finite_ = workspace.take(sizeof(int));
  fallback_workspace_ = workspace.take(fallback_->workspace.bytes());
}

ParameterSource MergedRoute::launch(const Run& run) const {
  int* const not_finite = fallback_ != nullptr ? run.scratch<int>(not_finite_) : nullptr;
  if (fallback_ != nullptr) run.queue.backend().clear(not_finite, sizeof(int), run.queue.stream);
  const Factors& f = request.factors;
  const void* const a = spread(run, 0, f.a, run.a, not_finite);
  const bool same = run.a == run.b && f.a.stored == f.b.stored &&
                    f.a.transposed == f.b.transposed && f.a.conjugated == f.b.conjugated;
  const ParameterSource source =
      multiply(run, a, same ? a : spread(run, 1, f.b, run.b, not_finite), run.scratch(copies_[2]));
  each_block(run.queue, request.type, *request.c,
             elementwise::Collect{.blocks = request.c->blocks,
                                  .values = run.c,
                                  .from = placement(run, 2),
                                  .scaling = run.scaling,
                                  .symmetry = request.c->symmetry,
                                  .unless = not_finite});
  if (fallback_ == nullptr) return source;
  Run instead = run;
  instead.workspace += fallback_workspace_;
  instead.only_if = not_finite;
  fallback_->run(instead);
  return source;
}

elementwise::Placement MergedRoute::placement(const Run& run, int which) const {
  elementwise::Placement placed = merged_.at(which).placement;
  placed.values = run.scratch(copies_.at(which));
  return placed;
}

const void* MergedRoute::spread(const Run& run, int which, const Listing& listing,
                                const void* values, int* not_finite) const {
  const elementwise::Placement to = placement(run, which);
  if (const int64_t zeroed = merged_.at(which).zeroed(); zeroed > 0)
    run.queue.backend().clear(to.values, zeroed * size_of(request.type), run.queue.stream);
  each_block(run.queue, request.type, *listing.pattern,
             elementwise::Spread{.blocks = listing.pattern->blocks,
                                 .source = listing.source(values),
                                 .to = to,
                                 .not_finite = not_finite});
  return to.values;
}

}  // namespace smmforge::ops::product
