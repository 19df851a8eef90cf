// How blocks are cut into the pieces that the patch kernel multiplies.
#pragma once

#include <map>

#include "generator/product/patch/family.hpp"

namespace smmforge::patch {

using kernel::patch::Piece;

// The pieces along one side of a matrix, in order.
struct Cut {
  std::vector<Piece> pieces;
  std::vector<int> firsts;  // for each block and one more, its first piece
};

// The rows of A or the columns of B, apart by the units that a piece has.
std::map<int, Cut> cut_side(std::span<const int> sizes, Type type);

struct DepthCut : Cut {
  int quads = 0;  // of every piece; 0 if they vary
};
DepthCut cut_depth(std::span<const int> sizes, Type type);

}  // namespace smmforge::patch
