// Sorts a stack by C on a GPU, so that a multiply can give the same bits every run.
#pragma once

#include "generator/core/step_family.hpp"
#include "order/plan.cuh"

namespace smmforge::order {

using kernel::order::Arguments;

const StepFamily& family();

}  // namespace smmforge::order
