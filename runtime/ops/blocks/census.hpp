// A census tells the host, with one wait, all that it must know of a set of blocks: how much memory
// they need, and whether the context already has their pattern.
#pragma once

#include "generator/pattern/family.hpp"
#include "runtime/ops/blocks/queue.hpp"

namespace smmforge::ops {

struct Census {
  // The caller leaves the length of a stretch unset. This waits for the stream.
  Census(const Queue& queue, const pattern::HeavyBlocks& of);

  pattern::HeavyBlocks heavy;
  int stretches;
  Buffer firsts;  // If there are norms, this has the number of heavy blocks before each stretch.
  pattern::Tally total;
};

}  // namespace smmforge::ops
