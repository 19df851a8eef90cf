// Passes over the values of a pattern's blocks.
#pragma once

#include "generator/elementwise/family.hpp"
#include "runtime/ops/blocks/pattern.hpp"

namespace smmforge::ops {

using Number = std::complex<double>;  // a real matrix refuses an imaginary part

inline kernel::Scaling scaling_of(Number alpha, Number beta) {
  return {alpha.real(), alpha.imag(), beta.real(), beta.imag()};
}

// Applies a functor of templates/elementwise/blocks.cuh to each block.
template <class Functor>
ParameterSource each_block(const Queue& queue, Type type, const Pattern& pattern,
                           const Functor& functor) {
  return queue.each(elementwise::family(), functor, pattern.count, lanes_for(pattern), type);
}

// Short runs of a block waste less where they are only read.
inline constexpr int kElementsEachToRead = 12;

inline void find_norms(const Queue& queue, Type type, const Pattern& pattern, const void* values,
                       double* norms) {
  queue.each(elementwise::family(),
             elementwise::Norms{.blocks = pattern.blocks, .values = values, .norms = norms},
             pattern.count, lanes_for(pattern, kElementsEachToRead), type);
}

ParameterSource combine(const Queue& queue, Type type, const Pattern& pattern,
                        const elementwise::Combination& sum);

// `to` may be the source. With a factor of 0 that is not read.
inline void copy_scaled(const Queue& queue, Type type, const Pattern& pattern, void* to,
                        const pattern::Source& from, Number factor = 1) {
  combine(queue, type, pattern,
          elementwise::Combination{.blocks = pattern.blocks,
                                   .values = to,
                                   .count = factor == 0.0 ? 0 : 1,
                                   .terms = {{from, factor.real(), factor.imag()}}});
}

}  // namespace smmforge::ops
