// Scales a rectangle of a sparse matrix apart from the rest, as limits on a product need.
#pragma once

#include "runtime/distributed/blocks.hpp"

namespace smmforge::cp2k {

// The ranges count elements. An element whose factor is 0 is not read.
struct Crop {
  kernel::Range rows;
  kernel::Range cols;
  double inside = 1;
  double outside = 0;  // With 0, the blocks that lie wholly outside are dropped.

  // Returns the blocks of a general matrix, so a symmetric one's mirrors are among them. Those that
  // do not change stay where they are.
  distributed::HeldBlocks of(const distributed::Shape& shape,
                             const distributed::Blocks& blocks) const;
};

}  // namespace smmforge::cp2k
