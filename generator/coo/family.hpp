// Puts coordinate entries into sorted rows on a GPU. templates/coo/kernel.cuh explains the steps.
#pragma once

#include "coo/arguments.cuh"
#include "generator/core/step_family.hpp"

namespace smmforge::coo {

using kernel::coo::Arguments;

enum class Step {
  kCountRows,
  kScatter,
  kSortRuns,
  kMergeRuns,
  kMarkFirsts,
  kListFirsts,
  kListEntries,
  kFindWidths,
  kCountPieces,
  kListPieces,
  kCountHeads
};

const StepFamily<Arguments>& family();

}  // namespace smmforge::coo
