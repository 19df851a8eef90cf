// These kernels pass once over a block-sparse matrix. templates/elementwise explains them.
#pragma once

#include "elementwise/functors.cuh"
#include "generator/cpu/functor_family.hpp"

namespace smmforge::elementwise {

using namespace kernel::elementwise;

const FunctorFamilyOf<Functors>& family();

// Returns true if CombineGroup is faster on a GPU than Combine, for blocks of these many elements.
inline bool suits_groups(double mean_length, int64_t longest) {
  return mean_length >= 12 && mean_length <= 200 && longest <= 4096;
}

// Calls `use` with the functor for so many terms, and returns what that does.
template <template <int> class Functor>
auto with_terms(int terms, const auto& use, const auto&... members) {
  if (terms <= 1) return use(Functor<1>{members...});
  if (terms == 2) return use(Functor<2>{members...});
  return use(Functor<kMostTerms>{members...});
}

}  // namespace smmforge::elementwise
