// The families that work on fields between FFTs, and that evaluate exchange and correlation.
#pragma once

#include "fields/functional/point.cuh"
#include "fields/functors.cuh"
#include "generator/cpu/functor_family.hpp"

namespace smmforge::fields {

using namespace kernel::fields;
using kernel::functional::Functional;

const FunctorFamilyOf<Functors>& family();

// A kernel is compiled for the terms that have a weight, and for one spin or two.
TypedProblem<kernel::functional::Arguments> functional_problem(const Functional& functional,
                                                               int spins);

bool needs_gradients(const Functional& functional);

}  // namespace smmforge::fields
