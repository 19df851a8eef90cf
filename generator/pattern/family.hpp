// These kernels make patterns. templates/pattern explains them.
#pragma once

#include "generator/core/multipass_family.hpp"
#include "generator/cpu/functor_family.hpp"
#include "pattern/census/functors.cuh"
#include "pattern/functors.cuh"
#include "pattern/unite/arguments.cuh"

namespace smmforge::pattern {

using namespace kernel::pattern;

const FunctorFamilyOf<Functors>& family();
const FunctorFamilyOf<kernel::census::Functors>& census_family();

TypedProblem<kernel::unite::Arguments> unite_problem();
TypedProblem<kernel::sum_up::Arguments> sum_up_problem();

}  // namespace smmforge::pattern
