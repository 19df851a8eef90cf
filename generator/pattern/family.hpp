// The kernels that make patterns. templates/pattern explains them.
#pragma once

#include "generator/core/step_family.hpp"
#include "generator/cpu/item_family.hpp"
#include "pattern/steps.cuh"
#include "pattern/unite/arguments.cuh"

namespace smmforge::pattern {

using namespace kernel::pattern;

const ItemFamilyOf<Steps>& family();

TypedProblem<kernel::unite::Arguments> unite_problem();

}  // namespace smmforge::pattern
