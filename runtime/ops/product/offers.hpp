// Estimates the time of each route. Every constant of those estimates is in offers.cpp.
#pragma once

#include "runtime/ops/product/cost.hpp"
#include "runtime/ops/product/merged_route.hpp"

namespace smmforge::ops::product {

inline DeviceInfo device_of(const Request& request) {
  return request.queue.backend().device(request.queue.stream);
}

// An offer is a route that has an estimated time but is not made yet. The time is infinite if the
// route should not be chosen unless the caller asks for it.
struct Offer {
  double seconds = HUGE_VAL;
  std::function<std::unique_ptr<Route>()> make = {};
  OperationCounts counts = {};
};

// The tuner times these offers one by one, to fit the cost model. routes.hpp describes their
// routes.
Offer blockwise_offer(const Request& request);
Offer listed_stacks_offer(const Request& request);
Offer patch_offer(const Request& request);
Offer dense_offer(const Request& request);

// Returns an optimistic estimate of the run time and planning time of patches, computed without
// laying them out. It assumes that blocks are present at random.
double least_patch_seconds(const Request& request);

// Returns the same for the superblock route. It is infinite if too few blocks would merge.
double least_superblock_seconds(const Request& request);

// Returns the time that a merged route spends on its copies.
double copying_seconds(const Request& request, const MergedMatrices& merged);

// Returns the request with better orders for its patches, if looking for them is a small part of a
// run of that many seconds.
Request reordered(Request request, double run_seconds);

}  // namespace smmforge::ops::product
