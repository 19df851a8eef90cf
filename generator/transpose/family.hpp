// Transposes of blocks, in place.
#pragma once

#include "generator/core/family.hpp"
#include "generator/core/type.hpp"
#include "transpose/arguments.cuh"

namespace smmforge::transpose {

using kernel::transpose::Arguments;

const FamilyOf<Arguments>& family();

// Sizes of 0 mean the generic kernel.
inline TypedProblem<Arguments> problem(int rows, int cols, Type type) {
  return family().problem_with({rows, cols, static_cast<int>(type)});
}

inline size_t stage_bytes(int rows, int cols, Type type) {
  return size_t{1} * kernel::transpose::pitch_of(rows) * cols * size_of(type);
}

}  // namespace smmforge::transpose
