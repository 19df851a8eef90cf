// A whole block-sparse product on a GPU, block by block of C.
#pragma once

#include "generator/core/family.hpp"
#include "generator/core/type.hpp"
#include "product/blockwise/arguments.cuh"

namespace smmforge::blockwise {

using kernel::blockwise::Arguments;

const FamilyOf<Arguments>& family();

// The side of a warp's tile, for blocks of up to that side.
int tile_side(int largest, Type type);

// For blocks of C of up to m x n. Sizes of 0 mean the generic kernel.
inline TypedProblem<Arguments> problem(int m, int n, Type type) {
  return family().problem_with({tile_side(m, type), tile_side(n, type), static_cast<int>(type)});
}

}  // namespace smmforge::blockwise
