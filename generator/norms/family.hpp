// Sums of squares of blocks.
#pragma once

#include "generator/core/family.hpp"
#include "generator/core/type.hpp"
#include "norms/arguments.cuh"

namespace smmforge::norms {

using kernel::norms::Arguments;

const FamilyOf<Arguments>& family();

inline TypedProblem<Arguments> problem(Type type) {
  return family().problem_with({static_cast<int>(type)});
}

}  // namespace smmforge::norms
