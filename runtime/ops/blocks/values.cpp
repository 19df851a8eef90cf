#include "runtime/ops/blocks/values.hpp"

#include <algorithm>
#include <cmath>

namespace smmforge::ops {

ParameterSource combine(const Queue& queue, Type type, const Pattern& pattern,
                        const elementwise::Combination& sum) {
  using namespace elementwise;
  const auto is_plain = [&](const elementwise::Term& term) {
    const pattern::View view = term.source.view;
    return std::isfinite(term.re) && std::isfinite(term.im) && !view.transposed &&
           !view.conjugated && (view.symmetry == Symmetry::kGeneral || !pattern.is_general());
  };
  if (queue.context->on_gpu() &&
      suits_groups(pattern.rows->mean() * pattern.cols->mean(),
                   int64_t{pattern.rows->largest} * pattern.cols->largest) &&
      !sum.row_major && !sum.shifts() && std::ranges::all_of(sum.terms, is_plain)) {
    const auto by_groups = [&](const auto& functor) {
      return queue.each(family(), functor, kernel::ceil_div<int64_t>(pattern.count, kGroupBlocks),
                        kernel::kWarpSize, type);
    };
    return with_terms<CombineGroup>(sum.count, by_groups, sum, pattern.count);
  }
  const auto by_blocks = [&](const auto& functor) {
    return each_block(queue, type, pattern, functor);
  };
  return with_terms<Combine>(sum.count, by_blocks, sum);
}

}  // namespace smmforge::ops
