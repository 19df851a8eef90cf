#include "runtime/ops/product/patch_draft.hpp"

#include <cmath>
#include <future>

#include "generator/chores/family.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::plan {
namespace {

using kernel::ceil_div;
using kernel::join::kBand;

// Measured on an H100, in cycles of one multiprocessor.
constexpr double kCyclesToStartAJob = 4000;
constexpr double kCyclesToCombine = 8000;
constexpr double kMemoryBytesACycle = 10;

}  // namespace

kernel::patch::Jobs jobs_for(int patches, int thread_blocks, double cycles_each) {
  constexpr int kMostRounds = 4;
  const int last = patches % thread_blocks;
  kernel::patch::Jobs best{patches, 0, 1};
  double least = cycles_each + kCyclesToStartAJob;
  for (int rounds = 1; rounds <= kMostRounds && last > 0; ++rounds) {
    const int parts = rounds * thread_blocks / last;
    const double cycles =
        rounds * (cycles_each / parts + 2 * kCyclesToStartAJob) + kCyclesToCombine;
    if (cycles >= least) continue;
    least = cycles;
    best = {patches - last, last, parts};
  }
  return best;
}

PatchDraft::PatchDraft(const Request& request, const Joiner& joiner, const Plan& plan,
                       const DeviceInfo& device)
    : request_(request),
      joiner_(joiner),
      plan_(plan),
      multiprocessors_(device.multiprocessors),
      header_(request.filter > 0 ? kernel::patch::kHeaderBytes : 0),
      sides_{patch::cut_side(request.a.row_sizes, request.type),
             patch::cut_side(request.b.col_sizes, request.type)},
      depth_(patch::cut_depth(request.b.row_sizes, request.type)),
      scratch_(request, Life::kCall) {
  const std::vector<patch::Shape> shapes = patch_shapes(request.a_cols, request.b, request.type);
  for (const patch::Shape& shape : shapes)
    request.backend.announce(shape.problem(), request.stream);
  std::vector<Variant> variants;
  variants.reserve(shapes.size());
  for (const patch::Shape& shape : shapes)
    variants.push_back(request.backend.prepare(shape.problem(), request.stream).variant);
  gather_operands(variants);
  for (const Variant& variant : variants) {
    const auto [a, b] = operands_of(variant);
    Part part{variant, &operands_.at(a), &operands_.at(b)};
    find_patches(part);
    if (part.args.count > 0) parts_.push_back(part);
  }
}

std::array<PatchDraft::OperandKey, 2> PatchDraft::operands_of(const Variant& variant) {
  const patch::Shape shape = patch::Shape::of(variant.problem);
  const auto tuning = patch::Tuning::of(variant.config);
  return {{{false, shape.units_m, tuning.rows()}, {true, shape.units_n, tuning.cols()}}};
}

// This is most of the host's work, so each large operand gets a thread.
void PatchDraft::gather_operands(const std::vector<Variant>& variants) {
  constexpr int kBlocksWorthAThread = 30'000;
  const auto gather = [this](OperandKey key) {
    const auto [is_b, units, members] = key;
    return Panels(is_b ? request_.b : request_.a_cols, sides_.at(is_b ? 1 : 0).at(units), depth_,
                  units, members, size_of(request_.type), header_);
  };
  const bool large = request_.a.count() + request_.b.count() > 2 * kBlocksWorthAThread;
  std::map<OperandKey, std::future<Panels>> coming;
  for (const Variant& variant : variants) {
    for (const OperandKey& key : operands_of(variant)) {
      if (!coming.contains(key))
        coming[key] = std::async(large ? std::launch::async : std::launch::deferred, gather, key);
    }
  }
  for (auto& [key, panels] : coming) {
    Operand& made = operands_.emplace(key, Operand{panels.get()}).first->second;
    made.lists = {scratch_.copy_of(made.host.starts), scratch_.copy_of(made.host.depths)};
  }
}

void PatchDraft::find_patches(Part& part) {
  const Panels& a = part.a->host;
  const Panels& b = part.b->host;
  std::vector<int> band_starts;
  std::vector<int> member_rows;
  for (const patch::Piece& piece : a.side.pieces) {
    if (std::ssize(member_rows) % (int64_t{kBand} * a.members) == 0)
      band_starts.push_back(static_cast<int>(member_rows.size()));
    member_rows.push_back(piece.block);
  }
  band_starts.push_back(static_cast<int>(member_rows.size()));
  std::vector<int> first_panels(request_.b.cols());
  std::vector<int> end_panels(request_.b.cols());
  for (int col = 0; col < request_.b.cols(); ++col) {
    if (b.side.firsts[col] == b.side.firsts[col + 1]) continue;
    first_panels[col] = b.side.firsts[col] / b.members;
    end_panels[col] = ceil_div(b.side.firsts[col + 1], b.members);
  }
  const Joiner::Unions patches = joiner_.unite(
      {{scratch_.copy_of(band_starts), scratch_.copy_of(member_rows)},
       {plan_.c.starts, plan_.c.keys},
       scratch_.copy_of(first_panels),
       scratch_.copy_of(end_panels),
       a.members,
       within(int64_t{b.count()} * kBand, 0, kMostEntries, "the width of b in pieces"),
       nullptr,
       nullptr},
      ceil_div(a.count(), kBand), scratch_, "the number of patches");
  part.args.count = patches.count;
  part.args.starts = scratch_.room_for<int>(patches.count + 1);
  part.args.pairs = {part.a->lists, part.b->lists, patches.rows, patches.keys};
  joiner_.run(join::Step::kNamePanels, part.args);
  part.steps = joiner_.count(join::Step::kCountMatches, part.args).count;
}

double PatchDraft::Part::cycles() const {
  if (steps == 0) return 0;
  const auto each = [](const Panels& panels, size_t sum) {
    return static_cast<double>(sum) / static_cast<double>(panels.bundles.size());
  };
  const patch::Shape shape = patch::Shape::of(variant.problem);
  const double a_pieces = each(a->host, a->host.blocks.size());
  const double quads = each(a->host, a->host.packed_bytes) / a_pieces /
                       kernel::patch::piece_bytes(shape.units_m, 1, size_of(shape.type), 0);
  return steps * patch::step_cycles(shape, patch::Tuning::of(variant.config), a_pieces,
                                    each(b->host, b->host.blocks.size()), quads);
}

double PatchDraft::cycles() const {
  double sum = 0;
  for (const auto& [key, each] : operands_)
    sum += 2 * static_cast<double>(each.host.packed_bytes) / kMemoryBytesACycle;
  for (const Part& part : parts_) {
    if (part.steps > kMostEntries) return HUGE_VAL;
    const double rounds = 1.5 * part.args.count / patch::Tuning::of(part.variant.config).occupancy;
    sum += part.cycles() + (rounds + 4 * multiprocessors_) * kCyclesToStartAJob;
  }
  return sum;
}

void PatchDraft::add_packings(PatchRoute& route) {
  const patch::Piece* depths = route.kept.copy_of(depth_.pieces);
  const std::array offsets{route.kept.copy_of(request_.a_cols.offsets),
                           route.kept.copy_of(request_.b.offsets)};
  for (auto& [key, each] : operands_) {
    const Panels& host = each.host;
    const int is_b = std::get<0>(key) ? 1 : 0;
    each.panels = {route.kept.copy_of(host.side.pieces), scratch_.copy_of(host.numbers),
                   route.kept.copy_of(host.bundles), static_cast<int>(host.side.pieces.size()),
                   host.members};
    each.packed = route.workspace.take(host.packed_bytes);
    if (host.bundles.empty()) continue;
    chores::Arguments args{};
    args.count = static_cast<int>(host.bundles.size());
    args.packing = {each.panels.bundles,
                    route.kept.copy_of(host.origins),
                    each.panels.members,
                    depths,
                    route.kept.copy_of(host.blocks),
                    offsets.at(is_b),
                    nullptr,
                    nullptr,
                    {},
                    host.members,
                    host.units,
                    is_b};
    route.packings.push_back({args, each.packed});
  }
}

PatchRoute::Part PatchDraft::finish_part(const Part& part, PatchRoute& route) const {
  const patch::Shape shape = patch::Shape::of(part.variant.problem);
  const auto tuning = patch::Tuning::of(part.variant.config);
  const int steps =
      within(static_cast<int64_t>(part.steps), 0, kMostEntries, "the number of steps");
  join::Arguments args = part.args;
  args.blocks.c_offsets = plan_.c.offsets;
  args.patches = {
      part.a->panels,
      part.b->panels,
      {plan_.c.starts, plan_.c.keys},
      route.kept.room_for<kernel::patch::Target>(
          size_t{1} * args.count * kernel::patch::targets_in(tuning.rows(), tuning.cols())),
      route.kept.room_for<kernel::patch::Step>(steps),
      route.kept.room_for<int>(args.count + 1)};
  joiner_.run(join::Step::kListSteps, args);

  patch::Arguments launch{};
  launch.starts = args.patches.starts;
  launch.steps = args.patches.steps;
  launch.targets = args.patches.targets;
  launch.jobs = jobs_for(args.count, multiprocessors_ * tuning.occupancy,
                         part.cycles() * tuning.occupancy / args.count);
  launch.header = header_;
  const int pieces = tuning.rows() * tuning.cols();
  const size_t job_bytes =
      size_t{64} * pieces * shape.units_m * shape.units_n * size_of(shape.type);
  return {part.variant.problem,
          launch,
          part.a->packed,
          part.b->packed,
          route.workspace.take(job_bytes * launch.jobs.cut * launch.jobs.parts),
          pieces,
          0};
}

std::unique_ptr<Route> PatchDraft::finish() {
  prepare_all(request_, {chores::problem(chores::Chore::kPack, request_.type),
                         chores::problem(chores::Chore::kCombine, request_.type)});
  auto route = std::make_unique<PatchRoute>(request_);
  add_packings(*route);
  route->tickets = route->workspace.take(parts_.size() * sizeof(int));
  double all_cycles = 0;
  for (const Part& part : parts_) all_cycles += part.cycles();
  for (const Part& part : parts_) {
    route->parts.push_back(finish_part(part, *route));
    if (part.steps > 0)
      route->parts.back().flops = flops_of(plan_.work, request_.type) * part.cycles() / all_cycles;
  }
  return route;
}

}  // namespace smmforge::plan
