// A prefix sum in a back end's memory.
#pragma once

#include "generator/scan/family.hpp"
#include "runtime/backends/backend.hpp"

namespace smmforge {

// It finds room for the tile sums itself.
inline void prefix_sums(Backend& backend, scan::Arguments args, Stream stream) {
  const int tiles = kernel::scan::tiles_for(args.count);
  const auto steps = scan::family().steps();
  Buffer scratch;
  if (tiles > 1) scratch = backend.allocate(tiles * sizeof(kernel::Index), Life::kCall, stream);
  args.tile_sums = scratch.as<kernel::Index>();
  for (const auto& step : tiles > 1 ? steps : steps.last(1)) backend.launch(step, args, stream);
}

}  // namespace smmforge
