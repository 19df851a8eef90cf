#include "runtime/ops/product/patch_draft.hpp"
#include "runtime/ops/product/stack_route.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::plan {
namespace {

void keep_result(const BlockPattern& given, Result& c) {
  c.count = given.count();
  c.length = given.length;
  c.starts = c.kept.copy_of(given.starts);
  c.keys = c.kept.copy_of(given.keys);
  c.offsets = c.kept.copy_of(given.offsets);
  c.rows = c.kept.copy_of(given.block_rows());
  c.lengths = c.kept.copy_of(given.block_lengths());
}

void find_result(const Request& request, const Joiner& joiner, Result& c) {
  Storage scratch(request, Life::kCall);
  const Joiner::Unions blocks =
      joiner.unite({lists_of(request.a, scratch), lists_of(request.b, scratch), nullptr, nullptr, 1,
                    request.b.cols(), nullptr, nullptr},
                   request.a.rows(), c.kept, "the number of blocks of c");
  join::Arguments args{};
  c.count = args.count = blocks.count;
  c.starts = blocks.starts;
  c.rows = args.pairs.lefts = blocks.rows;
  c.keys = args.pairs.rights = blocks.keys;
  c.offsets = args.starts = c.kept.room_for<int>(c.count + 1);
  c.lengths = args.blocks.c_lengths = c.kept.room_for<int>(c.count);
  args.blocks.row_sizes = scratch.copy_of(request.a.row_sizes);
  args.blocks.col_sizes = scratch.copy_of(request.b.col_sizes);
  const double length = joiner.count(join::Step::kMeasureBlocks, args).count;
  check_length(length, "c");
  c.length = static_cast<int64_t>(length);
}

}  // namespace

Plan plan_on_gpu(const Request& request, const std::optional<BlockPattern>& c,
                 smmforge_route wanted) {
  const DeviceInfo device = request.backend.device(request.stream);
  if (wanted == SMMFORGE_ROUTE_PATCHES && !patch::runs_on(device)) {
    fail(Code::kUnavailable, "patches need sm_80, but {} is sm_{}", device.name, device.arch);
  }
  const Joiner joiner(request);
  Plan plan{{Storage(request, Life::kKept)}};
  std::optional<StackDraft> stacks;
  if (c) {
    keep_result(*c, plan.c);
    plan.work = stacks.emplace(request, joiner, plan.c).count_work();
  } else {
    find_result(request, joiner, plan.c);
    plan.work = work_of(request.a_cols, request.b);
  }
  if (wanted != SMMFORGE_ROUTE_STACKS && patch::runs_on(device) && plan.work.multiply_adds > 0) {
    PatchDraft patches(request, joiner, plan, device);
    if (wanted == SMMFORGE_ROUTE_PATCHES ||
        patches.cycles() < stack_cycles(request, plan, device)) {
      plan.route = patches.finish();
      return plan;
    }
  }
  if (!stacks) stacks.emplace(request, joiner, plan.c);
  plan.route = stacks->finish(device);
  return plan;
}

}  // namespace smmforge::plan
