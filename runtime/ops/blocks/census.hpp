// A census tells the host the tally of a set of blocks, with one wait.
#pragma once

#include "generator/pattern/family.hpp"
#include "runtime/ops/blocks/queue.hpp"

namespace smmforge::ops {

// Adds up the tallies of a pattern's parts, and waits for the sum. `meanwhile` may queue work that
// reads the prefix sums, which the device then does during the wait.
pattern::Summary sum_up(const Queue& queue, kernel::sum_up::Arguments args,
                        const std::function<void()>& meanwhile = {});

class Census {
 public:
  // The caller leaves the length of a stretch unset. If `old_offsets` is given, it gets the offsets
  // of the heavy blocks, and must have room for all blocks.
  Census(const Queue& queue, const kernel::census::HeavyBlocks& of, Index* old_offsets = nullptr);

  const pattern::Tally& total() const { return total_; }

  // Writes the lengths and offsets of the heavy blocks, and their lists if `to` has starts.
  void write(const pattern::Arrays& to, int row_count) const;

 private:
  void launch(const auto& functor) const;

  Queue queue_;
  Storage scratch_;
  int stretches_;
  kernel::census::Select select_;
  pattern::Tally total_;
};

}  // namespace smmforge::ops
