#include "runtime/ops/product/routes.hpp"

#include "generator/product/blockwise/family.hpp"
#include "generator/product/patch/family.hpp"
#include "generator/product/planning/family.hpp"
#include "generator/scan/family.hpp"
#include "runtime/core/capture/capture.hpp"

namespace smmforge::ops::product {

Factors::Factors(const Queue& queue, const PatternView& left, const PatternView& right)
    : a(queue, left), b(queue, right), b_cols(queue, right.flipped()) {
  check_same(*a.cols(), "block columns of a", *b.rows(), "block rows of b");
}

patch::Neighbours Request::neighbours() const {
  const auto share = [](const auto& order, const Listing& listing) {
    return order != nullptr ? order->neighbour_share : listing.pattern->neighbour_share;
  };
  return {share(orders[0], factors.a), share(orders[1], factors.b)};
}

size_t bytes_of(const Request& request) {
  const Factors& f = request.factors;
  return f.a.stored->bytes() + (f.b.stored == f.a.stored ? 0 : f.b.stored->bytes()) + f.a.bytes() +
         f.b.bytes() + f.b_cols.bytes() + request.c->bytes();
}

ParameterSource Route::run(const Run& run) const {
  if (Capture* capture = run.queue.context->capture.get(); capture != nullptr && is_whole) {
    const Factors& f = request.factors;
    capture->add({.family = tuned_as(),
                  .type = request.type,
                  .sizes = {f.a.rows()->sizes, f.b.cols()->sizes, f.a.cols()->sizes},
                  .counts = {1.0 * f.a.pattern->count, 1.0 * f.b.pattern->count,
                             1.0 * request.c->count, request.work.products},
                  .flops = flops_of(request.work, request.type)});
  }
  return launch(run);
}

std::vector<Problem> common_problems(Type type, bool with_patches) {
  using namespace elementwise;
  // The first takes the longest to compile. The others are in the order in which they are needed.
  std::vector<Problem> problems{pattern::unite_problem(), pattern::family().problem(0, type),
                                pattern::census_family().problem(0, type),
                                pattern::sum_up_problem()};
  append_passes(problems, scan::family());
  problems.insert(problems.end(),
                  {family().problem_of<Combine<1>>(type), family().problem_of<Norms>(type),
                   planning::family().problem(0, type), blockwise::problem(0, 0, type)});
  if (with_patches) {
    problems.push_back(patch::Shape{0, 0, 0, type}.problem());
    std::ranges::copy(planning::pack_family().problems(type), std::back_inserter(problems));
  }
  problems.insert(problems.end(),
                  {family().problem_of<CombineGroup<1>>(type), family().problem_of<Spread>(type),
                   family().problem_of<Collect>(type)});
  if (with_patches)
    problems.push_back(
        patch::Shape{.units_m = 0, .units_n = 0, .type = type, .masked = true}.problem());
  return problems;
}

void start_compiling_common_kernels(const Queue& queue, Type type) {
  if (!queue.context->on_gpu()) return;  // The CPU compiles nothing.
  for (const Problem& problem :
       common_problems(type, patch::runs_on(queue.backend().device(queue.stream))))
    queue.backend().start_compiling(problem, queue.stream);
}

}  // namespace smmforge::ops::product
