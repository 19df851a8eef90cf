// These kernels pass once over a dense matrix. templates/dense explains them.
#pragma once

#include "dense/functors.cuh"
#include "generator/cpu/functor_family.hpp"

namespace smmforge::dense {

using namespace kernel::dense;

const FunctorFamilyOf<Functors>& family();

}  // namespace smmforge::dense
