// Patches and superblocks must be laid out before their time is known, which itself takes time. So
// each has an optimistic estimate, and is laid out only if that beats the best offer so far.
#include "runtime/ops/product/choice.hpp"

#include <algorithm>

#include "runtime/backends/blas.hpp"
#include "runtime/ops/product/routes.hpp"
#include "runtime/ops/product/superblock_route.hpp"

namespace smmforge::ops::product {
namespace {

const Offer& faster(const Offer& x, const Offer& y) { return y.seconds < x.seconds ? y : x; }

// Listing stacks pays only for a plan, and a listed stack cannot apply a filter.
bool may_list_stacks(const Request& request) { return request.reused && !request.filtered; }

// Only the patch kernel can apply an exact filter to merged blocks.
bool may_have_superblocks(const Request& request) {
  return !request.has_exact_filter() || patch::runs_on(device_of(request));
}

// Returns the faster of the blockwise route and patches. Patches are not laid out if they cannot be
// faster than `bound` seconds.
Offer sparse_offer(const Request& request, double bound) {
  Offer blockwise = request.masked ? Offer{} : blockwise_offer(request);
  if (!patch::runs_on(device_of(request)) || request.work.multiply_adds == 0) return blockwise;
  const double to_beat = std::min(bound, blockwise.seconds);
  const Request ordered = reordered(request, to_beat);
  if (least_patch_seconds(ordered) >= to_beat) return blockwise;
  return request.masked ? patch_offer(ordered) : faster(blockwise, patch_offer(ordered));
}

// Returns the fastest route that does not need cuBLAS, with `bound` as above.
Offer offer_without_cublas(const Request& request, double bound) {
  Offer best = blockwise_offer(request);
  if (may_list_stacks(request)) best = faster(best, listed_stacks_offer(request));
  if (may_have_superblocks(request) &&
      least_superblock_seconds(request) < std::min(bound, best.seconds))
    best = faster(best, superblock_offer(request, std::min(bound, best.seconds)));
  return faster(best, sparse_offer(request, std::min(bound, best.seconds)));
}

std::unique_ptr<Route> fastest_route(const Request& request) {
  const Offer dense = request.has_exact_filter() ? Offer{} : dense_offer(request);
  const Offer own = offer_without_cublas(request, dense.seconds);
  if (own.seconds <= dense.seconds) return own.make();
  const bool may_open = may_use_cublas(request);
  std::unique_ptr<Route> route = may_open ? dense.make() : nullptr;
  // The first search may have skipped routes that could not beat the dense one.
  if (route == nullptr) route = offer_without_cublas(request, HUGE_VAL).make();
  route->stands_in_for_cublas = !may_open;
  return route;
}

std::unique_ptr<Route> route_for(const Request& request, RouteKind wanted) {
  const DeviceInfo device = device_of(request);
  if (wanted == RouteKind::kPatches && !device.is_cpu() && !patch::runs_on(device))
    fail(Code::kUnavailable, "patches need sm_80, but {} is sm_{}", device.name, device.arch);
  if (request.work.multiply_adds == 0) return make_blockwise_route(request);
  if (wanted == RouteKind::kDense && may_have_superblocks(request)) {
    std::unique_ptr<Route> route = request.has_exact_filter() ? nullptr : make_dense_route(request);
    return route != nullptr ? std::move(route) : superblock_offer(request).make();
  }
  if (device.is_cpu()) return make_blockwise_route(request);
  if (wanted == RouteKind::kPatches)
    return lay_out_patches(reordered(request, blockwise_offer(request).seconds)).make();
  if (wanted == RouteKind::kStacks)
    return may_list_stacks(request) ? make_listed_stacks_route(request)
                                    : make_blockwise_route(request);
  return fastest_route(request);
}

}  // namespace

Offer superblock_offer(const Request& request, double bound) {
  const SuperblockLayout layout = lay_out_superblocks(request);
  const double copying = copying_seconds(request, layout.merged);
  const Offer inner = sparse_offer(layout.inner, bound - copying);
  return {inner.seconds + copying, [make = layout.make, inner] { return make(inner.make()); }};
}

bool may_use_cublas(const Request& request) {
  Blas* const blas = request.queue.backend().blas();
  return blas != nullptr &&
         (request.reused || request.queue.context->settings.waits_for_kernels() ||
          blas->has_tried_to_open(request.queue.stream));
}

std::unique_ptr<Route> choose_route(const Request& request, RouteKind wanted) {
  std::unique_ptr<Route> route = route_for(request, wanted);
  route->is_whole = true;
  return route;
}

}  // namespace smmforge::ops::product
