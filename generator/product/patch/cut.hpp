// How blocks are cut into the pieces that the patch kernel multiplies.
#pragma once

#include <map>

#include "generator/product/patch/family.hpp"

namespace smmforge::patch {

using kernel::patch::Piece;

// The pieces along one side of a matrix, in order.
struct Cut {
  std::vector<Piece> pieces;
  std::vector<kernel::Range> spans;  // for each block, its pieces
};

// The rows of A or the columns of B, apart by the units that a piece has. With `by_parity`
// the even blocks come first, so that a checkerboard takes or leaves whole patches. Apart from
// that, the blocks come in the given order, if there is one.
std::map<int, Cut> cut_side(std::span<const int> sizes, Type type, bool by_parity = false,
                            std::span<const int> order = {});

struct DepthCut : Cut {
  int quads = 0;  // of every piece; 0 if they vary
};
DepthCut cut_depth(std::span<const int> sizes, Type type);

// Says what those cuts would give, in a time that does not grow with the side.
struct PieceCounts {
  // `blocks` has the number of blocks of each size.
  PieceCounts(const std::map<int, int>& blocks, Type type);

  std::map<int, int64_t> by_units;  // These are the pieces of cut_side.
  int64_t of_depth = 0;             // These are the pieces of cut_depth.
  int quads = 0;
};

}  // namespace smmforge::patch
