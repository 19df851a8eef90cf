#include "runtime/ops/blocks/census.hpp"

namespace smmforge::ops {
namespace {

// A warp reads this many blocks at once.
constexpr int kLeastStretchLength = kernel::census::HeavyBlocks::kTogether * kernel::kWarpSize;
// The tallies of this many are added up in one step.
constexpr int kMostStretches = kernel::scan::kChunk - 1;

}  // namespace

pattern::Summary sum_up(const Queue& queue, kernel::sum_up::Arguments args,
                        const std::function<void()>& meanwhile) {
  pattern::Summary summary;
  const auto launch = [&](void* place) {
    args.summary = static_cast<pattern::Summary*>(place);
    queue.context->run(pattern::sum_up_problem(), args, queue.stream);
    if (meanwhile) meanwhile();
  };
  queue.backend().receive(&summary, sizeof summary, launch, queue.stream);
  return summary;
}

void Census::launch(const auto& functor) const {
  queue_.each(pattern::census_family(), functor, stretches_, kernel::kWarpSize);
}

Census::Census(const Queue& queue, const kernel::census::HeavyBlocks& of, Index* old_offsets)
    : queue_(queue), scratch_(queue, Lifetime::kCall), select_{of, nullptr, nullptr} {
  const int length = kernel::round_up(of.count / kMostStretches + 1, kLeastStretchLength);
  select_.heavy.stretch_length = length;
  stretches_ = static_cast<int>(kernel::ceil_div<int64_t>(of.count, length));
  auto* const tallies = scratch_.room_for<pattern::Tally>(stretches_);
  launch(kernel::census::TallyStretch{select_.heavy, tallies});
  const kernel::sum_up::Arguments sums{tallies, stretches_, scratch_.room_for<int>(stretches_ + 1),
                                       scratch_.room_for<Index>(stretches_ + 1)};
  select_.first_blocks = sums.first_blocks;
  select_.first_elements = sums.first_elements;
  const auto find_old_offsets = [&] {
    kernel::census::Select select = select_;
    select.old_offsets = old_offsets;
    if (old_offsets != nullptr) launch(select);
  };
  total_ = sum_up(queue, sums, find_old_offsets).tally;
}

void Census::write(const pattern::Arrays& to, int row_count) const {
  kernel::census::Select select = select_;
  select.row_count = row_count;
  select.to = to;
  launch(select);
}

}  // namespace smmforge::ops
