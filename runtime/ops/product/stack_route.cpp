#include "runtime/ops/product/stack_route.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "generator/chores/family.hpp"
#include "runtime/ops/product/filter.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::plan {
namespace {

using chores::Chore;

constexpr int kMixedStride = 6;

smm::Shape mixed_shape(Type type) { return {.type = type, .sum = smm::Sum::kOrdered}; }

// A filter drops an entry by giving it a size of 0, which needs the mixed form.
std::vector<smm::Shape> shapes_for(const Request& request) {
  if (request.filter > 0) return {mixed_shape(request.type)};
  return stack_shapes(request.a.row_sizes, request.b.col_sizes, request.a.col_sizes, request.type);
}

int longest_row(const BlockPattern& pattern) {
  int longest = 0;
  for (int row = 0; row < pattern.rows(); ++row) {
    longest = std::max(longest, pattern.starts[row + 1] - pattern.starts[row]);
  }
  return longest;
}

struct StackRoute final : Route {
  struct Stack {
    TypedProblem<smm::Arguments> problem;
    smm::Arguments args;
    double flops;
  };

  StackRoute(const Request& request, const BlockPattern& b_cols)
      : Route(request), type(request.type), filter(request, request.a, b_cols, *this) {}

  smmforge_route kind() const override { return SMMFORGE_ROUTE_STACKS; }

  Source run(const Run& run) const override {
    chores::Arguments chore = scaling;
    chore.c = run.c;
    chore.scaling = run.scaling;
    if (!run.scaling.beta_is(1))
      run.context.run(chores::problem(Chore::kScale, type), chore, run.stream, 0);
    Source source = Source::kGeneric;
    for (auto [problem, args, flops] : stacks) {
      if (filter.is_on()) {
        const auto [a_weights, b_weights] = filter.weigh(run);
        chore.count = args.count;
        chore.sifting = {args.stack, pairs, run.scratch<int>(sifted), a_weights, b_weights};
        run.context.run(chores::problem(Chore::kSift, type), chore, run.stream, 0);
        args.stack = chore.sifting.sifted;
      }
      args.a = run.a;
      args.b = run.b;
      args.c = run.c;
      args.alpha_re = run.scaling.alpha_re;
      args.alpha_im = run.scaling.alpha_im;
      source = run.context.run(problem, args, run.stream, flops);
    }
    return source;
  }

  Type type;
  Filter filter;
  chores::Arguments scaling{};
  std::vector<Stack> stacks;
  const int* pairs = nullptr;
  size_t sifted = 0;  // in the workspace
};

}  // namespace

std::vector<smm::Shape> stack_shapes(const std::vector<int>& row_sizes,
                                     const std::vector<int>& col_sizes,
                                     const std::vector<int>& depth_sizes, Type type) {
  constexpr size_t kMostShapes = 64;
  const auto distinct = [](const std::vector<int>& sizes) {
    std::set<int> all(sizes.begin(), sizes.end());
    all.erase(0);
    return all;
  };
  const std::array sides{distinct(row_sizes), distinct(col_sizes), distinct(depth_sizes)};
  if (sides[0].size() * sides[1].size() * sides[2].size() > kMostShapes) return {mixed_shape(type)};
  std::vector<smm::Shape> shapes;
  for (const int m : sides[0]) {
    for (const int n : sides[1]) {
      for (const int k : sides[2]) shapes.push_back({m, n, k, type, false, smm::Sum::kOrdered});
    }
  }
  return shapes;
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
  args_.blocks.row_sizes = scratch_.copy_of(request.a.row_sizes);
  args_.blocks.col_sizes = scratch_.copy_of(request.b.col_sizes);
  args_.blocks.depth_sizes = scratch_.copy_of(request.a.col_sizes);
  args_.blocks.c_offsets = c.offsets;
  args_.blocks.c_lengths = c.lengths;
}

Work StackDraft::count_work() const {
  const Joiner::Totals totals = joiner_.count(join::Step::kCountMatches, args_);
  return {totals.count, totals.weight};
}

std::unique_ptr<Route> StackDraft::finish(const DeviceInfo& device) {
  auto route = std::make_unique<StackRoute>(request_, b_cols_);
  route->scaling.count = c_.count;
  route->scaling.blocks = {c_.offsets, c_.lengths};
  std::vector<Problem> problems{chores::problem(Chore::kScale, request_.type)};
  kernel::join::Blocks& blocks = args_.blocks;
  blocks.a_offsets = scratch_.copy_of(request_.a.offsets);
  blocks.b_offsets = scratch_.copy_of(b_cols_.offsets);
  const int longest_run = std::min(longest_row(request_.a), longest_row(b_cols_));

  for (smm::Shape shape : shapes_for(request_)) {
    std::ranges::copy(std::array{shape.m, shape.n, shape.k}, blocks.only);
    const Work work = count_work();
    if (work.multiply_adds == 0) continue;
    smm::Arguments stack{};
    stack.count = within(static_cast<int64_t>(work.products), 0, kMostEntries,
                         "the number of products in a stack");
    stack.mixed = shape.m == 0 ? 1 : 0;
    stack.stride = blocks.stride = shape.m == 0 ? kMixedStride : 3;
    stack.stack = blocks.stack = route->kept.room_for<int>(size_t{1} * stack.count * stack.stride);
    stack.m = shape.m > 0 ? shape.m : std::ranges::max(request_.a.row_sizes);
    stack.n = shape.m > 0 ? shape.n : std::ranges::max(request_.b.col_sizes);
    stack.k = shape.m > 0 ? shape.k : std::ranges::max(request_.a.col_sizes);
    if (route->filter.is_on()) {
      route->pairs = blocks.stack_pairs = route->kept.room_for<int>(size_t{2} * stack.count);
      route->sifted = route->workspace.take(sizeof(int) * stack.count * kMixedStride);
      problems.push_back(chores::problem(Chore::kSift, request_.type));
    }
    joiner_.run(join::Step::kListEntries, args_);
    // One team can take a whole run if none is a large part of what a multiprocessor has to do.
    if (work.products >= 12.0 * device.multiprocessors * longest_run) shape.sum = smm::Sum::kRuns;
    problems.push_back(shape.problem());
    route->stacks.push_back({shape.problem(), stack, flops_of(work, request_.type)});
  }
  prepare_all(request_, problems);
  return route;
}

// Fitted to an H100.
double stack_cycles(const Request& request, const Plan& plan, const DeviceInfo& device) {
  if (plan.work.products > kMostEntries) return HUGE_VAL;
  const auto mean_bytes = [&](const BlockPattern& pattern) {
    const std::vector<int> lengths = pattern.block_lengths();
    return std::accumulate(lengths.begin(), lengths.end(), 0.0) * size_of(request.type) /
           pattern.count();
  };
  const std::vector<smm::Shape> shapes = shapes_for(request);
  const auto stacks = static_cast<double>(shapes.size());
  const double each =
      (mean_bytes(request.a) + mean_bytes(request.b)) / 26 * (shapes[0].m == 0 ? 1.5 : 1) +
      (shapes[0].m == 0 ? 60 : 5);
  const double multiplying =
      std::max(plan.work.products * each, flops_of(plan.work, request.type) / 160);
  // A block of C belongs to one thread block.
  const double idle = std::max(1.0, 1.0 * device.multiprocessors / plan.c.count);
  return multiplying * idle + 0.5 * static_cast<double>(plan.c.length) +
         4000 * stacks * device.multiprocessors;
}

}  // namespace smmforge::plan
