// The cost model of the routes is fitted to the counts of the four offers that the tuner times.
// After a change to one of their constants, the trials must be made and fitted again.
#include "runtime/ops/product/offers.hpp"

#include <algorithm>

#include "generator/product/blockwise/family.hpp"
#include "runtime/backends/blas.hpp"
#include "runtime/ops/product/panels.hpp"
#include "runtime/ops/product/patch_route.hpp"
#include "runtime/ops/product/routes.hpp"
#include "runtime/ops/product/stack_route.hpp"
#include "runtime/ops/product/superblock_route.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops::product {
namespace {

double bytes_in(const Request& request, int64_t elements) {
  return static_cast<double>(elements) * size_of(request.type);
}

// Adds the description of the blocks to the counts, and estimates their time.
Offer offer_of(const Request& request, OperationCounts counts,
               std::function<std::unique_ptr<Route>()> make = {}) {
  const Factors& f = request.factors;
  counts.type = request.type;
  counts.m = f.a.rows()->mean();
  counts.n = f.b.cols()->mean();
  counts.k = f.a.cols()->mean();
  counts.evenness =
      counts.m * counts.n * counts.k /
      std::max(1.0, 1.0 * f.a.rows()->largest * f.b.cols()->largest * f.a.cols()->largest);
  counts.run = request.work.products / std::max(1, request.c->count);
  counts.neighbours = request.neighbours().mean();
  const CostModel* model = request.queue.backend().route_model(request.queue.stream);
  return {estimated_seconds(counts, device_of(request), model), std::move(make), counts};
}

// A plan is assumed to run a hundred times, and its runs share the time that it took to make.
double runs_of(const Request& request) { return request.reused ? 100 : 1; }

// Returns the time that the host adds to a run by cutting the three sides into pieces, and sending
// them to the GPU. With a long and narrow band, this takes about as long as the product.
double cutting_seconds(const Request& request) {
  constexpr double kSecondsABlock = 3e-8;
  const Factors& f = request.factors;
  return kSecondsABlock * (1.0 * f.a.rows()->count() + f.a.cols()->count() + f.b.cols()->count()) /
         runs_of(request);
}

// Returns the time that laying out one patch kernel adds to a run, given its products of pieces.
double planning_seconds(const Request& request, double products = 0) {
  // The fixed part goes to launches, and to waiting for the lengths of the lists.
  constexpr double kFixedSeconds = 5e-4;
  constexpr double kSecondsAProduct = 8e-12;
  return (kFixedSeconds + products * kSecondsAProduct) / runs_of(request);
}

// Returns the mean number of pieces of this length that the blocks along a side are cut into.
double mean_pieces(const Partition& side, int length) {
  double pieces = 0;
  for (const auto& [size, count] : side.size_counts)
    pieces += 1.0 * count * kernel::ceil_div(size, std::max(1, length));
  return pieces / std::max(1, side.count());
}

// In the blockwise kernel a warp owns a tile of C. It matches A's row with B's column in rounds
// that give each lane a product, or a candidate for one. It then lists their steps over k, a warp's
// width at a time, and takes those.
OperationCounts blockwise_counts(const Request& request) {
  // One mma instruction multiplies fragments of 8 rows or columns by 4 values of k.
  constexpr int kFragmentSide = 8;
  constexpr int kDepthOfAStep = 4;
  // These are the cycles of what does no arithmetic, in the schedulers or in L1.
  constexpr double kCyclesToStartATile = 40;
  constexpr double kCyclesARound = 55;
  constexpr double kCyclesToListSteps = 25;
  constexpr double kCyclesToStartAStep = 4;
  constexpr double kCyclesToLoadAFragment = 2.5;
  // With a filter a round leaves few steps, so its own waits for memory are no longer hidden. They
  // count this much for each fragment of the tile, since larger tiles leave room for fewer warps.
  constexpr double kCyclesToFilterARound = 20;
  // A multiprocessor needs this many warps to hide their waits for memory.
  constexpr double kWarpsToBeBusy = 16;

  const Pattern& a = *request.factors.a.pattern;
  const Pattern& b = *request.factors.b_cols.pattern;
  const Pattern& c = *request.c;
  const int tile_m = blockwise::tile_side(c.rows->largest, request.type);
  const int tile_n = blockwise::tile_side(c.cols->largest, request.type);
  const double down = mean_pieces(*c.rows, tile_m);
  const double across = mean_pieces(*c.cols, tile_n);
  const double tiles = c.count * down * across;
  const double block_steps = request.work.products * mean_pieces(*a.cols, kDepthOfAStep);
  const double steps = block_steps * down * across;
  // Indices give the matches at once, though those that the filter drops are among them.
  const bool by_index = a.blocks.lists.words != nullptr && b.blocks.lists.words != nullptr;
  const double candidates =
      by_index ? (request.work.products + request.work.skipped) / std::max(1, c.count)
               : std::min(1.0 * a.count / std::max(1, a.rows->count()),
                          1.0 * b.count / std::max(1, b.rows->count()));
  const double rounds = tiles * (candidates / kernel::kWarpSize + 0.5);
  const int fragments = (tile_m + tile_n) / kFragmentSide;
  const double round_cycles =
      kCyclesARound + (request.filtered ? kCyclesToFilterARound * fragments : 0);
  const double step_cycles = kCyclesToListSteps / kernel::kWarpSize + kCyclesToStartAStep +
                             kCyclesToLoadAFragment * fragments;
  return {.algorithm = Algorithm::kBlockwise,
          .flops = block_steps * multiply_add_flops(request.type) * kDepthOfAStep * kFragmentSide *
                   mean_pieces(*c.rows, kFragmentSide) * kFragmentSide *
                   mean_pieces(*c.cols, kFragmentSide),
          .l2_bytes = request.work.products * (c.rows->mean() * across + c.cols->mean() * down) *
                      a.cols->mean() * size_of(request.type),
          .issue_cycles = tiles * kCyclesToStartATile + rounds * round_cycles + steps * step_cycles,
          .memory_bytes = bytes_in(request, c.length),
          .launches = 1,
          .parallel = tiles / kWarpsToBeBusy};
}

// A product of masked pieces takes one pass over them if the filter treats their block rows alike,
// and otherwise up to four. The liquid with blocks of 13, 5 and 5 averages 1.4, and the rest is an
// allowance for the masks.
double passes_each(bool masked) { return masked ? 1.75 : 1; }

void add_patch_steps(OperationCounts& counts, double steps, const patch::StepWork& each,
                     bool masked) {
  counts.flops += steps * each.arithmetic * passes_each(masked) * kFlopsACycle;
  counts.l2_bytes += steps * each.loads * kL2BytesACycle;
  counts.issue_cycles += steps * each.bookkeeping;
}

// A patch kernel and the small kernels around it count as this many launches. Packing an operand
// takes one more.
constexpr double kLaunchesAPatchKernel = 4;

// Counts the copies of a merged route. Each matrix is read and written once, and the merged
// operands are cleared first if they have gaps.
OperationCounts copying_counts(const Request& request, const MergedMatrices& merged) {
  // The route clears and spreads two operands, multiplies, collects, and launches its fallback.
  constexpr double kLaunches = 7;
  const Factors& f = request.factors;
  const int64_t elements = 2 * (f.a.pattern->length + f.b.pattern->length + request.c->length) +
                           merged[0].zeroed() + merged[1].zeroed();
  return {.algorithm = Algorithm::kDense,
          .memory_bytes = bytes_in(request, elements),
          .launches = kLaunches};
}

}  // namespace

Offer blockwise_offer(const Request& request) {
  const auto make = [=] { return make_blockwise_route(request); };
  // On the CPU no other route competes, so there is nothing to estimate.
  if (!request.queue.context->on_gpu()) return {0, make};
  return offer_of(request, blockwise_counts(request), make);
}

Offer listed_stacks_offer(const Request& request) {
  // With more block shapes than this, listing the stacks and compiling their kernels takes too long
  // to do by default.
  constexpr size_t kFewShapes = 8;
  // Reading an entry and finding its three blocks takes this many cycles.
  constexpr double kCyclesAnEntry = 10;

  const Factors& f = request.factors;
  const std::vector<smm::Shape> shapes =
      stack_shapes(f.a.rows()->sizes, f.b.cols()->sizes, f.a.cols()->sizes, request.type);
  const auto make = [=] { return make_listed_stacks_route(request); };
  const bool is_mixed = shapes[0].m == 0;
  if (shapes.size() > kFewShapes || is_mixed || request.work.products > kMostEntries)
    return {.make = make};
  const auto mean_bytes = [&](const Pattern& pattern) {
    return pattern.rows->mean() * pattern.cols->mean() * size_of(request.type);
  };
  return offer_of(
      request,
      {.algorithm = Algorithm::kListed,
       .flops = flops_of(request.work, request.type),
       .l2_bytes = request.work.products * (mean_bytes(*f.a.pattern) + mean_bytes(*f.b.pattern)),
       .issue_cycles = request.work.products * kCyclesAnEntry,
       .memory_bytes = bytes_in(request, request.c->length),
       .launches = static_cast<double>(shapes.size()),
       .parallel = 1.0 * request.c->count},  // A block of C belongs to one thread block.
      make);
}

double least_patch_seconds(const Request& request) {
  // With blocks of several sizes the estimate may be half too long, so it is scaled down. A plan
  // can better afford to lay out patches that then lose.
  const double optimism = request.reused ? 0.6 : 0.85;
  // The work for each product is computed from these shares, which therefore must not be zero.
  constexpr double kLeastNeighbourShare = 0.01;
  // A quad is this many values of k.
  constexpr int kQuad = 4;

  const Factors& f = request.factors;
  const patch::PieceCounts rows(f.a.rows()->size_counts, request.type);
  const patch::PieceCounts cols(f.b.cols()->size_counts, request.type);
  const patch::PieceCounts depth(f.a.cols()->size_counts, request.type);
  const auto each_of = [](int64_t pieces, const SharedPartition& side) {
    return static_cast<double>(pieces) / side->count();
  };
  const double depth_pieces = each_of(depth.of_depth, f.a.cols());
  const auto [a_share, b_share] = request.neighbours();
  const patch::Neighbours shares{std::max(kLeastNeighbourShare, a_share),
                                 std::max(kLeastNeighbourShare, b_share)};
  const double all_products = (request.work.products + request.work.skipped) * depth_pieces;
  // Packing reads and writes each operand, and C is written once.
  const int64_t elements = 2 * (f.a.pattern->length + f.b.pattern->length) + request.c->length;
  OperationCounts counts{.algorithm = Algorithm::kPatches,
                         .memory_bytes = bytes_in(request, elements)};
  double planning = cutting_seconds(request);
  for (patch::Shape shape : patch_shapes(request)) {
    const patch::Tuning tuning = patch_tuning(request.queue, shape);
    // Where the depths of the pieces vary, the shape has no quads, and their mean is rounded up.
    const int mean_quads = static_cast<int>(f.a.cols()->mean() / depth_pieces / kQuad);
    shape.quads = std::max(shape.quads, mean_quads + (shape.quads == 0 ? 1 : 0));
    const double products = all_products * each_of(rows.by_units.at(shape.units_m), f.a.rows()) *
                            each_of(cols.by_units.at(shape.units_n), f.b.cols());
    add_patch_steps(counts, products * share_left(request.work),
                    patch::work_each(shape, tuning, shares), request.masked);
    counts.launches += kLaunchesAPatchKernel + 2;
    planning += planning_seconds(request, products);
  }
  return planning + optimism * offer_of(request, counts).seconds;
}

Offer patch_offer(const Request& request) {
  // Patches can be cut over k, so it is their steps that limit how many multiprocessors get work.
  constexpr double kStepsToBeBusy = 4;

  const PatchLayout layout = lay_out_patches(request);
  OperationCounts counts{.algorithm = Algorithm::kPatches, .parallel = 0};
  for (const PatchLayout::Kernel& each : layout.kernels) {
    if (each.steps > kMostEntries) return {.make = layout.make};
    add_patch_steps(counts, each.unfiltered_steps, each.step, request.masked);
    counts.issue_cycles += kCyclesToStartAJob * each.patches / each.occupancy;
    counts.launches += kLaunchesAPatchKernel;
    counts.parallel += static_cast<double>(each.steps) / kStepsToBeBusy;
  }
  // Packing reads an operand and writes its packed copy.
  for (const size_t bytes : layout.packed_bytes) {
    counts.memory_bytes += 2 * static_cast<double>(bytes);
    ++counts.launches;
  }
  counts.memory_bytes += bytes_in(request, request.c->length);
  return offer_of(request, counts, layout.make);
}

Offer dense_offer(const Request& request) {
  // cuBLAS is assumed to compute C in squares of this side, and to pay for whole ones at the edges.
  constexpr double kCublasSide = 64;
  // The dense route must win by this share of the planning time, because a smaller gain would never
  // repay the opening of cuBLAS.
  constexpr double kMargin = 0.25;

  if (request.queue.backend().blas() == nullptr) return {};
  const Factors& f = request.factors;
  const auto padded = [](const Partition& side) {
    return std::ceil(static_cast<double>(side.side) / kCublasSide) * kCublasSide;
  };
  const double area = padded(*f.a.rows()) * padded(*f.b.cols());
  OperationCounts counts = copying_counts(request, dense_arrays(request));
  counts.flops = multiply_add_flops(request.type) * area * static_cast<double>(f.a.cols()->side);
  Offer offer = offer_of(request, counts, [=] { return make_dense_route(request); });
  offer.seconds += kMargin * planning_seconds(request);
  return offer;
}

double least_superblock_seconds(const Request& request) {
  // Merging does not pay unless one product of superblocks replaces this many products of blocks.
  constexpr double kLeastProductsMerged = 3;
  // Patches of superblocks are assumed to reach this share of the GPU's peak.
  constexpr double kShareOfPeak = 0.75;
  // A block whose neighbour is absent brings zeros into its superblock. That widens both of its
  // sides, but blocks also share superblocks, so the fill grows by less than the square.
  constexpr double kGrowthPower = 1.5;

  const Factors& f = request.factors;
  const auto blocks_each = [&](const SharedPartition& side) {
    return side->count() / static_cast<double>(superblock_starts(*side, request).size() - 1);
  };
  const double in_depth = blocks_each(f.a.cols());
  const auto in_side = [&](const SharedPartition& side) {
    return side == f.a.cols() ? in_depth : blocks_each(side);
  };
  const double merged = in_side(f.a.rows()) * in_depth * in_side(f.b.cols());
  if (merged < kLeastProductsMerged) return HUGE_VAL;
  const auto fill = [&](const Pattern& p) {
    const double growth =
        std::pow(1 + (std::cbrt(merged) - 1) * (1 - p.neighbour_share), kGrowthPower);
    return std::min(1.0, growth * p.count / p.rows->count() / p.cols->count());
  };
  // Only half of a C that has a symmetry is computed.
  const double flops =
      multiply_add_flops(request.type) * static_cast<double>(f.a.rows()->side) *
      static_cast<double>(f.a.cols()->side) * static_cast<double>(f.b.cols()->side) *
      fill(*f.a.pattern) * fill(*f.b.pattern) * (request.c->is_general() ? 1 : 0.5) *
      share_of_superblocks_left(request.work) * passes_each(request.has_exact_filter());
  // The route is planned twice: once for the superblocks, and once for their patches.
  return plain_seconds({.type = request.type, .flops = flops / kShareOfPeak}, device_of(request)) +
         2 * planning_seconds(request);
}

double copying_seconds(const Request& request, const MergedMatrices& merged) {
  return plain_seconds(copying_counts(request, merged), device_of(request));
}

Request reordered(Request request, double run_seconds) {
  // An operand with a greater share of neighbours is taken to be in a good order already.
  constexpr double kGoodShare = 0.5;
  // A new order must raise the share by more than it could in a random pattern.
  constexpr double kLeastGain = 0.2;
  constexpr double kMostShareOfRun = 0.1;
  // The host waits for the GPU and walks over the blocks, and the GPU compares pairs of rows.
  constexpr double kFixedSeconds = 1e-4;
  constexpr double kSecondsABlock = 4e-9;
  constexpr double kSecondsAComparison = 3e-12;

  const auto order_for = [&](const Pattern& p) -> std::shared_ptr<const RowOrder> {
    if (p.rows->count() != p.cols->count() || p.neighbour_share > kGoodShare) return nullptr;
    const double seconds =
        kFixedSeconds +
        p.count * (kSecondsABlock + kSecondsAComparison * p.count / p.rows->count());
    if (seconds > kMostShareOfRun * run_seconds * runs_of(request)) return nullptr;
    auto order = order_rows(request.queue, p);
    return order->neighbour_share > p.neighbour_share + kLeastGain ? order : nullptr;
  };
  const Factors& f = request.factors;
  request.orders[0] = order_for(*f.a.pattern);
  // The columns of a matrix that is squared nearly always belong to the same atoms as its rows.
  request.orders[1] = f.a.stored == f.b.stored ? request.orders[0] : order_for(*f.b_cols.pattern);
  return request;
}

}  // namespace smmforge::ops::product
