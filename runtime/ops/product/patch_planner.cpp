// Finds a product's patches and counts their steps over k. The steps are listed only when the route
// is made.
#include <cmath>

#include "runtime/ops/product/panels.hpp"
#include "runtime/ops/product/patch_route.hpp"
#include "runtime/ops/product/routes.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops::product {
namespace {

using kernel::ceil_div;
using planning::kBand;

// Cuts k into pieces, and empties the spans of the pieces outside the given part.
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
        queue_{request.queue.context, request.queue.stream, Lifetime::kCall},
        device_(queue_.backend().device(queue_.stream)),
        scratch_(queue_),
        depth_(depth_share(request, part, parts), scratch_),
        c_(Listing(request.queue, {request.c}).pattern) {
    for (const patch::Shape& shape : patch_shapes(request)) add_kernel(shape);
  }

  PatchLayout layout() const {
    PatchLayout layout;
    for (const Kernel& kernel : kernels_) {
      layout.kernels.push_back({kernel.patches.count, kernel.tuning.occupancy, kernel.steps,
                                kernel.unfiltered_steps, kernel.step});
    }
    for (const auto& [key, panels] : operands_) layout.packed_bytes.push_back(panels.packed_bytes);
    return layout;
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
      queue_.backend().start_compiling(kernel.shape.problem(), queue_.stream);
      // A kernel whose arithmetic differs from the generic kernel's would change the result's bits
      // on arrival, so the route waits for it.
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
    int* starts = nullptr;  // It gives the first step of each patch.
    int64_t steps = 0;
    double unfiltered_steps = 0;
    patch::StepWork step = {};

    double cycles() const { return unfiltered_steps * step.cycles(); }

    planning::ListSteps listing() const {
      return {.a = a->view(),
              .b = b->view(),
              .bands = patches.rows,
              .keys = patches.keys,
              .starts = starts};
    }
  };

  // Returns the pieces of C's rows or columns by their units. The two are cut only once if they
  // have the same blocks in the same order.
  const std::map<int, PlacedCut>& side(bool is_b) {
    const Partition* blocks = (is_b ? request_.c->cols : request_.c->rows).get();
    const RowOrder* order = request_.orders.at(is_b ? 1 : 0).get();
    const auto [found, is_new] = sides_.try_emplace({blocks, order});
    if (!is_new) return found->second;
    for (auto& [units, cut] :
         patch::cut_side(blocks->sizes, request_.type, !request_.c->is_general(),
                         order != nullptr ? order->rows : std::span<const int>()))
      found->second.try_emplace(units, std::move(cut), scratch_);
    return found->second;
  }

  // Kernels whose patches are equally high, or wide, share a packed operand.
  const Panels& operand(bool is_b, int units, int members) {
    const Listing& listing = is_b ? request_.factors.b_cols : request_.factors.a;
    return operands_
        .try_emplace({is_b, units, members}, request_, listing, side(is_b).at(units), depth_, units,
                     members)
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
    const patch::Tuning tuning = patch_tuning(queue_, shape);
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
      kernel.unfiltered_steps = static_cast<double>(kernel.steps) * share_left(request_.work);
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
    planning::ListSteps list = kernel.listing();
    list.c = request_.c->blocks;
    list.symmetry = request_.c->symmetry;
    list.steps = kept.room_for<kernel::patch::Step>(kernel.steps);
    list.targets = kept.room_for<kernel::patch::Target>(size_t{1} * patches * t.rows() * t.cols());
    list.kept_starts = kept.room_for<int>(patches + 1);
    queue_.each(planning::family(), list, patches, kernel::kWarpSize);
    return {.starts = list.kept_starts,
            .steps = list.steps,
            .targets = list.targets,
            .jobs = cut_into_jobs(patches, device_.multiprocessors * t.occupancy,
                                  kernel.cycles() * t.occupancy / patches),
            .header = header_bytes(request_),
            .geometry = {t.rows(), t.cols(), kernel.shape.units_m, kernel.shape.units_n,
                         t.atomic != 0}};
  }

  Request request_;
  Queue queue_;  // Its arrays are freed with the planner.
  DeviceInfo device_;
  Storage scratch_;
  PlacedCut depth_;
  SharedPattern c_;  // It has both triangles of a symmetric C.
  std::map<std::pair<const Partition*, const RowOrder*>, std::map<int, PlacedCut>> sides_;
  std::map<std::tuple<bool, int, int>, Panels> operands_;
  std::vector<Kernel> kernels_;
};

}  // namespace

kernel::patch::Jobs cut_into_jobs(int patches, int thread_blocks, double cycles_each) {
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

patch::Tuning patch_tuning(const Queue& queue, const patch::Shape& shape) {
  return patch::gpu_tunables().tuning(
      queue.backend().choose(shape.problem(), queue.stream).variant.config);
}

PatchLayout lay_out_patches(const Request& request, int part, int parts) {
  const auto planner = std::make_shared<PatchPlanner>(request, part, parts);
  PatchLayout layout = planner->layout();
  layout.make = [planner] { return planner->finish(); };
  return layout;
}

}  // namespace smmforge::ops::product
