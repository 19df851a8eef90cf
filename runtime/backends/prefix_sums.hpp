// A prefix sum on a GPU.
#pragma once

#include "generator/scan/family.hpp"
#include "runtime/backends/backend.hpp"

namespace smmforge {

// It finds room for the tile sums itself, and for the total if that is not wanted.
inline void prefix_sums(Backend& backend, scan::Arguments args, Stream stream) {
  const int tiles = kernel::scan::tiles_for(args.count);
  const Buffer scratch = backend.allocate_ints(tiles + 1, Life::kCall, stream);
  args.tile_sums = scratch.as<int>();
  if (args.total == nullptr) args.total = args.tile_sums + tiles;
  for (const auto& step : scan::family().steps()) backend.launch(step, args, stream);
}

}  // namespace smmforge
