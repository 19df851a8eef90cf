// A prefix sum.
#pragma once

#include "generator/core/step_family.hpp"
#include "scan/arguments.cuh"

namespace smmforge::scan {

using kernel::scan::Arguments;

const StepFamily<Arguments>& family();

}  // namespace smmforge::scan
