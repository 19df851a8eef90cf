// Plans a block-sparse product on a GPU. templates/join/kernel.cuh explains the steps.
#pragma once

#include "generator/core/step_family.hpp"
#include "join/arguments.cuh"

namespace smmforge::join {

using kernel::join::Arguments;

enum class Step {
  kCountUnion,
  kListUnion,
  kMeasureBlocks,
  kNamePanels,
  kCountMatches,
  kListEntries,
  kListSteps
};

const StepFamily<Arguments>& family();

}  // namespace smmforge::join
