// Sorts a stack by C on a GPU, so that a multiply can give the same bits every run.
#pragma once

#include "generator/core/family.hpp"
#include "order/plan.cuh"

namespace smmforge::order {

using kernel::order::Arguments;

// The launches, in the order in which they must run.
std::array<Problem, 2> steps();

}  // namespace smmforge::order
