// The superblock route merges small neighbouring blocks into larger ones, which the sparse routes
// multiply faster. Callers see it as a form of the dense route.
#pragma once

#include "runtime/ops/product/merged_route.hpp"

namespace smmforge::ops::product {

// Returns the first block of each superblock along a side, and then the number of blocks. A
// superblock is no larger than a piece of the patch kernel, unless it is a single block.
std::vector<int> superblock_starts(const Partition& side, const Request& request);

struct SuperblockLayout {
  // This is the same product on superblocks. Under an exact filter it is masked, and only patches
  // can do it.
  Request inner;
  MergedMatrices merged;

  // Makes the route around a route for `inner`. It may be called once.
  std::function<std::unique_ptr<Route>(std::unique_ptr<Route> inner)> make;
};

// Finds the patterns of the superblocks. It waits for the stream.
SuperblockLayout lay_out_superblocks(const Request& request);

}  // namespace smmforge::ops::product
