// The routes of a product, and the choice among them. docs/multiply.md says what suits which.
#pragma once

#include "runtime/ops/product/route.hpp"

namespace smmforge::ops::product {

// The route of that kind if the request allows it, and otherwise the fastest.
std::unique_ptr<Route> choose_route(const Request& request, RouteKind wanted);

// cuBLAS takes a second to open, and gives other bits than our own kernels. Only those who were
// promised the same bits, or asked to wait, wait for it.
bool may_use_cublas(const Request& request);

// What it adds to a run to find the panels, patches and steps of one patch kernel, among so many
// products of pieces.
inline double planning_seconds(const Request& request, double products = 0) {
  constexpr double kSeconds = 5e-4;
  constexpr double kSecondsAProduct = 8e-12;
  constexpr int kRunsOfAPlan = 100;
  return (kSeconds + products * kSecondsAProduct) / (request.reused ? kRunsOfAPlan : 1);
}

// The fastest that keeps the request's blocks. It does not look for one slower than `bound`.
Offer sparse_offer(const Request& request, double bound = HUGE_VAL);

// Stacks that are found during the run. On a GPU it needs no workspace.
Offer blockwise_offer(const Request& request);

// Stacks that are listed now, for the tuned stack kernels. It waits for those. The operands are
// plain and have 32-bit offsets, and there is no filter.
Offer listed_stacks_offer(const Request& request);

// With `parts`, only that share of k is multiplied, in a like share of the memory.
Offer patch_offer(const Request& request, int part = 0, int parts = 1);

// A hopeful guess at that offer's time and the time to make it, for nothing.
double least_patch_seconds(const Request& request);

// On dense copies, with cuBLAS. Opening that is slow, so it waits until the offer is taken.
// The route is null if it fails.
Offer dense_offer(const Request& request);

// On copies in which small neighbouring blocks are merged into tiles.
Offer tile_offer(const Request& request, double bound = HUGE_VAL);

// As least_patch_seconds. It is infinite where few blocks would merge.
double least_tile_seconds(const Request& request);

// The kernels that every product of this type needs, whatever its blocks.
std::vector<Problem> common_problems(Type type, bool with_patches);

// Starts compiling those, side by side.
void announce_common_problems(const Queue& queue, Type type);

}  // namespace smmforge::ops::product
