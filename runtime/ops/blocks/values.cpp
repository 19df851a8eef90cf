#include "runtime/ops/blocks/values.hpp"

#include <algorithm>

namespace smmforge::ops {

ParameterSource combine(const Queue& queue, Type type, const Pattern& pattern,
                        const elementwise::Combination& sum) {
  using namespace elementwise;
  const auto is_read_as_stored = [&](const elementwise::Term& term) {
    const pattern::View view = term.source.view;
    return !sum.row_major && !view.transposed && !view.conjugated &&
           (view.symmetry == Symmetry::kGeneral || !pattern.is_general());
  };
  if (suits_groups(pattern.rows->mean() * pattern.cols->mean(),
                   int64_t{pattern.rows->largest} * pattern.cols->largest) &&
      std::ranges::all_of(sum.terms, is_read_as_stored)) {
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
