// Finds a product's patches and counts their steps. If that pays, a route is made of them.
#include <cmath>

#include "runtime/ops/product/panels.hpp"
#include "runtime/ops/product/patch_route.hpp"
#include "runtime/ops/product/routes.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops::product {
namespace {

using kernel::ceil_div;
using planning::kBand;

// In cycles of one multiprocessor: a few trips to memory each.
constexpr double kCyclesToStartAJob = 4000;
constexpr double kCyclesToAddParts = 8000;

void add_steps(Effort& effort, double steps, const patch::StepWork& each) {
  effort.flops += steps * each.arithmetic * kFlopsACycle;
  effort.l2_bytes += steps * each.loads * kL2BytesACycle;
  effort.issue_cycles += steps * each.bookkeeping;
}

patch::Tuning tuning_of(const Queue& queue, const patch::Shape& shape) {
  return patch::gpu_tunables().tuning(
      queue.backend().choose(shape.problem(), queue.stream).variant.config);
}

// The pieces of k, of which only that share have a span.
patch::Cut depth_share(const Request& request, int part, int parts) {
  patch::Cut cut = patch::cut_depth(request.factors.b.rows()->sizes, request.type);
  const auto edge = [&](int i) { return static_cast<int>(std::ssize(cut.pieces) * i / parts); };
  for (kernel::Range& span : cut.spans)
    span = {std::max(span.begin, edge(part)), std::min(span.end, edge(part + 1))};
  return cut;
}

class PatchPlanner {
 public:
  PatchPlanner(const Request& request, int part, int parts)
      : request_(request),
        queue_{request.queue.context, request.queue.stream, Life::kCall},
        device_(queue_.backend().device(queue_.stream)),
        scratch_(queue_),
        depth_(depth_share(request, part, parts), scratch_),
        c_(Listing(request.queue, {request.c}).pattern) {
    const std::array sides{request.c->rows, request.c->cols};
    for (const int is_b : {0, 1}) {
      for (auto& [units, cut] :
           patch::cut_side(sides.at(is_b)->sizes, request.type, !request.c->is_general()))
        sides_.at(is_b).try_emplace(units, std::move(cut), scratch_);
    }
    for (const patch::Shape& shape : patch_shapes(request)) add_kernel(shape);
  }

  // Nothing if there are too many steps to list.
  std::optional<Effort> effort() const {
    Effort effort{.way = Way::kPatches, .parallel = 0};
    for (const Kernel& kernel : kernels_) {
      if (kernel.steps > kMostEntries) return std::nullopt;
      add_steps(effort, kernel.paid_steps, kernel.step);
      effort.issue_cycles += kCyclesToStartAJob * kernel.patches.count / kernel.tuning.occupancy;
      effort.launches += 4;
      effort.parallel += static_cast<double>(kernel.steps) / 4;
    }
    for (const auto& [key, panels] : operands_) {
      effort.memory_bytes += 2 * static_cast<double>(panels.packed_bytes);
      ++effort.launches;
    }
    effort.memory_bytes += static_cast<double>(request_.c->length) * size_of(request_.type);
    return effort;
  }

  std::unique_ptr<Route> finish() {
    auto route = std::make_unique<PatchRoute>(request_);
    std::map<const Panels*, size_t> packed;
    for (auto& [key, panels] : operands_) {
      packed[&panels] = route->workspace.take(panels.packed_bytes);
      route->packings.push_back(
          {panels.place(route->kept), std::get<0>(key), panels.pieces, packed[&panels]});
    }
    route->tickets = route->workspace.take(kernels_.size() * sizeof(int));
    double all_cycles = 0;
    for (const Kernel& kernel : kernels_) all_cycles += kernel.cycles();
    for (const Kernel& kernel : kernels_) {
      const kernel::patch::Arguments args = list_steps(kernel, route->kept);
      const size_t partials = size_t{1} * args.jobs.cut * args.jobs.parts * args.geometry.pieces() *
                              args.geometry.piece_elements() * size_of(request_.type);
      route->launches.push_back({kernel.shape.problem(), args, packed[kernel.a], packed[kernel.b],
                                 route->workspace.take(partials),
                                 kernel.steps == 0 ? 0
                                                   : flops_of(request_.work, request_.type) *
                                                         kernel.cycles() / all_cycles});
      queue_.backend().announce(kernel.shape.problem(), queue_.stream);
      // Other arithmetic than the generic kernel's would change the bits when it arrives.
      if (kernel.tuning.math != patch::usual_math(device_))
        queue_.backend().prepare(kernel.shape.problem(), queue_.stream);
    }
    return route;
  }

 private:
  struct Kernel {
    patch::Shape shape;
    patch::Tuning tuning;
    const Panels* a;
    const Panels* b;
    Lists patches;
    int* starts = nullptr;  // of each patch's steps
    int64_t steps = 0;
    double paid_steps = 0;
    patch::StepWork step = {};

    double cycles() const { return paid_steps * step.cycles(); }

    planning::ListSteps listing() const {
      return {.a = a->view(),
              .b = b->view(),
              .bands = patches.rows,
              .keys = patches.keys,
              .starts = starts};
    }
  };

  // Kernels whose patches are equally high, or wide, share a packed operand.
  const Panels& operand(bool is_b, int units, int members) {
    const Listing& listing = is_b ? request_.factors.b_cols : request_.factors.a;
    return operands_
        .try_emplace({is_b, units, members}, request_, listing, sides_.at(is_b ? 1 : 0).at(units),
                     depth_, units, members)
        .first->second;
  }

  Lists find_patches(const Panels& a, const Panels& b) {
    const int b_members = b.view().panel_members;
    std::vector<kernel::Range> panels = b.side.host.spans;
    for (kernel::Range& span : panels)
      span = span.begin == span.end
                 ? span
                 : kernel::Range{span.begin / b_members, ceil_div(span.end, b_members)};
    return Uniter(queue_, {.groups = {.members = a.side.groups(
                                          int64_t{kBand} * a.view().panel_members, scratch_),
                                      .lists = c_->blocks.lists,
                                      .spans = scratch_.copy_of(panels),
                                      .panel_members = a.view().panel_members,
                                      .band = kBand,
                                      .symmetry = request_.c->symmetry},
                           .count = ceil_div(a.count(), kBand),
                           .width = within(int64_t{b.count()} * kBand, 0, kMostEntries,
                                           "the width of b in pieces")})
        .list("the number of patches");
  }

  void add_kernel(const patch::Shape& shape) {
    const patch::Tuning tuning = tuning_of(queue_, shape);
    const Panels& a = operand(false, shape.units_m, tuning.rows());
    const Panels& b = operand(true, shape.units_n, tuning.cols());
    Kernel kernel{shape, tuning, &a, &b, find_patches(a, b)};
    if (kernel.patches.count == 0) return;
    kernel.starts = scratch_.room_for<int>(kernel.patches.count + 1);
    queue_.each(planning::family(), kernel.listing(), kernel.patches.count, kernel::kWarpSize);
    kernel.steps = queue_.accumulate(kernel.starts, kernel.patches.count);
    if (kernel.steps > 0) {
      const double quads = static_cast<double>(a.packed_bytes) / a.pieces /
                           kernel::patch::piece_bytes(shape.units_m, 1, size_of(shape.type), 0);
      kernel.paid_steps = static_cast<double>(kernel.steps) * share_left(request_.work);
      kernel.step = patch::step_work(shape, tuning, 1.0 * a.pieces / a.bundles(),
                                     1.0 * b.pieces / b.bundles(), quads);
    }
    kernels_.push_back(std::move(kernel));
  }

  kernel::patch::Arguments list_steps(const Kernel& kernel, Storage& kept) const {
    if (kernel.steps > kMostEntries)
      fail(Code::kOutOfMemory, "{} steps are past the limit of {}", kernel.steps, kMostEntries);
    const patch::Tuning& t = kernel.tuning;
    const int patches = kernel.patches.count;
    planning::ListSteps step = kernel.listing();
    step.c = request_.c->blocks;
    step.symmetry = request_.c->symmetry;
    step.steps = kept.room_for<kernel::patch::Step>(kernel.steps);
    step.targets = kept.room_for<kernel::patch::Target>(size_t{1} * patches * t.rows() * t.cols());
    step.kept_starts = kept.room_for<int>(patches + 1);
    queue_.each(planning::family(), step, patches, kernel::kWarpSize);
    return {.starts = step.kept_starts,
            .steps = step.steps,
            .targets = step.targets,
            .jobs = jobs_for(patches, device_.multiprocessors * t.occupancy,
                             kernel.cycles() * t.occupancy / patches),
            .header = request_.filtered ? kernel::patch::kHeaderBytes : 0,
            .geometry = {t.rows(), t.cols(), kernel.shape.units_m, kernel.shape.units_n,
                         t.atomic != 0}};
  }

  Request request_;
  Queue queue_;  // whose arrays go with the planner
  DeviceInfo device_;
  Storage scratch_;
  PlacedCut depth_;
  SharedPattern c_;  // with both triangles
  std::array<std::map<int, PlacedCut>, 2> sides_;
  std::map<std::tuple<bool, int, int>, Panels> operands_;
  std::vector<Kernel> kernels_;
};

}  // namespace

kernel::patch::Jobs jobs_for(int patches, int thread_blocks, double cycles_each) {
  constexpr int kMostRounds = 4;
  const int last = patches % thread_blocks;
  kernel::patch::Jobs best{patches, 0, 1};
  double least = cycles_each + kCyclesToStartAJob;
  for (int rounds = 1; rounds <= kMostRounds && last > 0; ++rounds) {
    const int parts = rounds * thread_blocks / last;
    const double cycles =
        rounds * (cycles_each / parts + 2 * kCyclesToStartAJob) + kCyclesToAddParts;
    if (cycles >= least) continue;
    least = cycles;
    best = {patches - last, last, parts};
  }
  return best;
}

double least_patch_seconds(const Request& request) {
  // With blocks of several sizes the guess may be half too long. A plan can afford to find out.
  const double hope = request.reused ? 0.6 : 0.85;
  const Factors& f = request.factors;
  const auto rows = patch::cut_side(f.a.rows()->sizes, request.type);
  const auto cols = patch::cut_side(f.b.cols()->sizes, request.type);
  const patch::DepthCut depth = patch::cut_depth(f.a.cols()->sizes, request.type);
  const auto each = [](const patch::Cut& cut) {
    return static_cast<double>(cut.pieces.size()) / static_cast<double>(cut.spans.size());
  };
  const double share =
      std::max(0.01, (f.a.pattern->neighbour_share + f.b.pattern->neighbour_share) / 2);
  const double all_products = (request.work.products + request.work.skipped) * each(depth);
  const int64_t elements = 2 * (f.a.pattern->length + f.b.pattern->length) + request.c->length;
  Effort effort{.way = Way::kPatches,
                .memory_bytes = static_cast<double>(elements) * size_of(request.type)};
  double seconds = 0;
  for (patch::Shape shape : patch_shapes(request)) {
    const patch::Tuning tuning = tuning_of(request.queue, shape);
    shape.quads = std::max(shape.quads, static_cast<int>(f.a.cols()->mean() / each(depth) / 4) +
                                            (shape.quads == 0 ? 1 : 0));
    const double products =
        all_products * each(rows.at(shape.units_m)) * each(cols.at(shape.units_n));
    add_steps(effort, products * share_left(request.work), patch::work_each(shape, tuning, share));
    effort.launches += 6;
    seconds += planning_seconds(request, products);
  }
  return seconds + hope * offer_of(request, effort).seconds;
}

Offer patch_offer(const Request& request, int part, int parts) {
  const auto planner = std::make_shared<PatchPlanner>(request, part, parts);
  const auto make = [planner] { return planner->finish(); };
  const std::optional<Effort> effort = planner->effort();
  return effort ? offer_of(request, *effort, make) : Offer{.make = make};
}

}  // namespace smmforge::ops::product
