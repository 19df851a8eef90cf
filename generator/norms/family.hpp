// Sums of squares of blocks.
#pragma once

#include "generator/core/family.hpp"
#include "generator/core/type.hpp"
#include "norms/arguments.cuh"

namespace smmforge::norms {

using kernel::norms::Arguments;

const Family& family();

inline Problem problem(Type type) { return {&family(), {static_cast<int>(type)}}; }

}  // namespace smmforge::norms
