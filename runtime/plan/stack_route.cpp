#include "runtime/plan/stack_route.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "generator/chores/family.hpp"
#include "generator/smm/family.hpp"
#include "runtime/api/boundary.hpp"
#include "runtime/plan/filter.hpp"

namespace smmforge::plan {
namespace {

using chores::Chore;

constexpr int kMixedStride = 6;

int largest_of(const std::vector<int>& sizes) {
  return sizes.empty() ? 0 : std::ranges::max(sizes);
}

struct StackRoute final : Route {
  StackRoute(const Request& request, const BlockPattern& b_cols)
      : Route(request),
        problem(stack_problem(request.a, request.b, request.type, request.filter > 0)),
        filter(request, request.a, b_cols, *this) {}

  smmforge_route kind() const override { return SMMFORGE_ROUTE_STACKS; }

  Source run(const Run& run) const override {
    const Type type = smm::Shape::of(problem).type;
    chores::Arguments chore = scaling;
    chore.c = run.c;
    chore.scaling = run.scaling;
    if (!run.scaling.beta_is(1))
      run.context.run(chores::problem(Chore::kScale, type), &chore, run.stream, 0);
    if (flops == 0) return Source::kGeneric;
    smm::Arguments args = stack;
    if (filter.is_on()) {
      const auto [a_weights, b_weights] = filter.weigh(run);
      chore.count = stack.count;
      chore.sifting = {stack.stack, pairs, run.scratch<int>(sifted), a_weights, b_weights};
      run.context.run(chores::problem(Chore::kSift, type), &chore, run.stream, 0);
      args.stack = chore.sifting.sifted;
    }
    args.a = run.a;
    args.b = run.b;
    args.c = run.c;
    args.alpha_re = run.scaling.alpha_re;
    args.alpha_im = run.scaling.alpha_im;
    return run.context.run(problem, &args, run.stream, flops);
  }

  Problem problem;
  Filter filter;
  chores::Arguments scaling{};
  smm::Arguments stack{};
  double flops = 0;
  const int* pairs = nullptr;
  size_t sifted = 0;  // in the workspace
};

}  // namespace

// A filter drops an entry by giving it a size of 0, which needs the mixed form.
Problem stack_problem(const BlockPattern& a, const BlockPattern& b, Type type, bool filtered) {
  const auto only = [](const std::vector<int>& sizes) {
    const int size = largest_of(sizes);
    return std::ranges::count(sizes, size) == std::ssize(sizes) ? size : 0;
  };
  const smm::Shape shape{
      only(a.row_sizes), only(b.col_sizes), only(a.col_sizes), type, false, true};
  return (filtered || shape.flops() == 0 ? smm::Shape{.type = type, .owned = true} : shape)
      .problem();
}

StackDraft::StackDraft(const Request& request, const Joiner& joiner, const Result& c)
    : request_(request),
      joiner_(joiner),
      c_(c),
      b_cols_(request.b.transposed()),
      scratch_(request, Life::kCall) {
  args_.count = c.count;
  args_.starts = scratch_.room_for<int>(c.count + 1);
  args_.pairs = {lists_of(request.a, scratch_), lists_of(b_cols_, scratch_), c.rows, c.keys};
  args_.blocks.depth_sizes = scratch_.copy_of(request.a.col_sizes);
  args_.blocks.c_lengths = c.lengths;
  const Joiner::Totals totals = joiner.count(join::Step::kCountMatches, args_);
  work_ = {totals.count, totals.weight};
}

std::unique_ptr<Route> StackDraft::finish() const {
  const int count = within(static_cast<int64_t>(work_.products), 0, kMostEntries,
                           "the number of products in a plan of stacks");
  auto route = std::make_unique<StackRoute>(request_, b_cols_);
  const bool mixed = smm::Shape::of(route->problem).m == 0;
  std::vector<Problem> problems{route->problem, chores::problem(Chore::kScale, request_.type)};

  Storage scratch(request_, Life::kCall);
  join::Arguments args = args_;
  kernel::join::Blocks& blocks = args.blocks;
  blocks.row_sizes = scratch.copy_of(request_.a.row_sizes);
  blocks.col_sizes = scratch.copy_of(request_.b.col_sizes);
  blocks.a_offsets = scratch.copy_of(request_.a.offsets);
  blocks.b_offsets = scratch.copy_of(b_cols_.offsets);
  blocks.c_offsets = c_.offsets;
  blocks.stride = mixed ? kMixedStride : 3;
  blocks.stack = route->kept.room_for<int>(size_t{1} * count * blocks.stride);
  if (route->filter.is_on()) {
    route->pairs = blocks.stack_pairs = route->kept.room_for<int>(size_t{2} * count);
    route->sifted = route->workspace.take(sizeof(int) * count * kMixedStride);
    problems.push_back(chores::problem(Chore::kSift, request_.type));
  }
  joiner_.run(join::Step::kListEntries, args);

  route->flops = flops_of(work_, request_.type);
  route->scaling.count = c_.count;
  route->scaling.blocks = {c_.offsets, c_.lengths};
  route->stack.stack = blocks.stack;
  route->stack.count = count;
  route->stack.stride = blocks.stride;
  route->stack.mixed = mixed ? 1 : 0;
  route->stack.m = largest_of(request_.a.row_sizes);
  route->stack.n = largest_of(request_.b.col_sizes);
  route->stack.k = largest_of(request_.a.col_sizes);
  prepare_all(request_, problems);
  return route;
}

double stack_cycles(const Request& request, const Plan& plan, const DeviceInfo& device) {
  if (plan.work.products > kMostEntries) return HUGE_VAL;
  const auto mean_block = [](const BlockPattern& pattern) {
    const std::vector<int> lengths = pattern.block_lengths();
    return std::accumulate(lengths.begin(), lengths.end(), 0.0) / std::max(pattern.count(), 1);
  };
  const bool generic =
      smm::Shape::of(stack_problem(request.a, request.b, request.type, request.filter > 0)).m == 0;
  const double each = (mean_block(request.a) + mean_block(request.b)) * size_of(request.type) / 22 +
                      (generic ? 400 : 25);
  // A block of C belongs to one thread block.
  const double idle = std::max(1.0, 1.0 * device.multiprocessors / std::max(plan.c.count, 1));
  return (plan.work.products * each + flops_of(plan.work, request.type) / 1000) * idle;
}

}  // namespace smmforge::plan
