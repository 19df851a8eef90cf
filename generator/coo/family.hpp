// Puts coordinate entries into sorted rows on a GPU. templates/coo/kernel.cuh explains the steps.
#pragma once

#include "generator/core/step_family.hpp"
#include "coo/plan.cuh"

namespace smmforge::coo {

using kernel::coo::Arguments;

enum class Step { kCountRows, kScatter, kSortRuns, kMergeRuns, kMarkFirsts, kListFirsts, kFindWidths, kCountPieces, kListPieces };

const StepFamily& family();

}  // namespace smmforge::coo
