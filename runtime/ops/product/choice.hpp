// Chooses a product's route by comparing the offers.
// docs/multiply.md says which route suits which matrices.
#pragma once

#include "runtime/ops/product/offers.hpp"

namespace smmforge::ops::product {

// Makes the route of the wanted kind if the request allows it, and otherwise the fastest route.
std::unique_ptr<Route> choose_route(const Request& request, RouteKind wanted);

// cuBLAS takes a second to open, and its results differ from those of our kernels in the last bits.
// So a product waits for it only if it is a plan, was promised the same bits in every run, or was
// told to wait for its kernels. Other products use it once it has opened in the background.
bool may_use_cublas(const Request& request);

// It does not lay out patches of superblocks that cannot be faster than `bound` seconds.
Offer superblock_offer(const Request& request, double bound = HUGE_VAL);

}  // namespace smmforge::ops::product
