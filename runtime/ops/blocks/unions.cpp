#include "runtime/ops/blocks/unions.hpp"

#include <algorithm>

#include "runtime/backends/prefix_sums.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops {
namespace {

void unite(const Queue& queue, const Uniter::Arguments& args) {
  if (args.count > 0) queue.context->run(pattern::unite_problem(), args, queue.stream);
}

Uniter::Arguments within_frame(const Frame& frame, Uniter::Arguments source) {
  source.count = frame.rows->count();
  source.width = frame.cols->count();
  source.row_sizes = frame.rows->on_device;
  source.col_sizes = frame.cols->on_device;
  return source;
}

// The result of a union, apart from the patterns that are remembered under other keys.
struct Union {
  SharedPattern pattern;
  static size_t bytes() { return 0; }
};

// Lists the sets' blocks by the frame's rows, in no order. It takes two atomic adds for each.
pattern::Lists dealt(const Queue& queue, const Frame& frame, std::span<const BlockSet> sets,
                     Storage& scratch) {
  int64_t most = 0;
  for (const BlockSet& set : sets) most += int64_t{set.count} * (set.mirrored ? 2 : 1);
  const int rows = frame.rows->count();
  int* const keys =
      scratch.room_for<int>(within(most, 0, INT32_MAX, "the number of blocks of all operands"));
  // Dealing moves each row's start on to that of the next, so they are kept one place late.
  int* const starts = scratch.zeros<int>(rows + 2);
  const auto deal = [&](int* to) {
    for (const BlockSet& set : sets) {
      queue.each(pattern::family(),
                 pattern::Deal{.rows = set.rows,
                               .cols = set.cols,
                               .mirrored = set.mirrored,
                               .upper = frame.symmetry != Symmetry::kGeneral,
                               .next = starts + 1,
                               .keys = to},
                 set.count);
    }
  };
  deal(nullptr);
  prefix_sums(queue.backend(), {.input = starts + 1, .output = starts + 1, .count = rows},
              queue.stream);
  deal(keys);
  return {starts, keys};
}

}  // namespace

Uniter::Uniter(const Queue& queue, const Arguments& source)
    : queue_(queue), args_(source), lists_(queue) {
  Storage scratch(queue, Lifetime::kCall);
  Arguments counting = args_;
  counting.tallies = scratch.room_for<pattern::Tally>(args_.count);
  if (args_.products.a.lists.starts != nullptr) counting.totals = scratch.zeros<pattern::Totals>(1);
  unite(queue, counting);
  lists_.starts = lists_.storage.room_for<int>(args_.count + 1);
  if (args_.row_sizes != nullptr) first_elements_ = queue.scratch<Index>(args_.count + 1);
  args_.first_elements = first_elements_.as<Index>();
  summary_ = sum_up(queue, {counting.tallies, args_.count, lists_.starts,
                            first_elements_.as<Index>(), counting.totals});
}

Uniter::Uniter(const Queue& queue, const Frame& frame, const Arguments& source)
    : Uniter(queue, within_frame(frame, source)) {
  frame_ = frame;
}

Lists Uniter::written() {
  lists_.make_room_for_names();
  args_.to = static_cast<const pattern::Arrays&>(lists_);
  if (lists_.count > 0) unite(queue_, args_);
  return std::move(lists_);
}

Lists Uniter::list(const char* what) && {
  lists_.count = within(summary_.tally.count, 0, kMostEntries, what);
  return written();
}

SharedPattern Uniter::pattern(const char* what) && {
  lists_.count = within(summary_.tally.count, 0, kMostEntries, what);
  return pattern_with(queue_, frame_, summary_.tally, [&] {
    lists_.make_room_for_places();
    if (args_.width <= kernel::unite::kWindowKeys)
      lists_.make_room_for_index(args_.count, args_.width);
    return written();
  });
}

SharedPattern united(const Queue& queue, const Frame& frame, std::span<const BlockSet> sets) {
  using kernel::unite::Sets;
  Sets source;
  const bool has_one_window = frame.cols->count() <= kernel::unite::kWindowKeys;
  int used = 0;
  std::vector<BlockSet> scattered;
  for (const BlockSet& set : sets) {
    // The last place is kept for the sets that must be dealt out.
    if (set.starts != nullptr && set.mirrored == (frame.symmetry != Symmetry::kGeneral) &&
        used + 1 < Sets::kMost) {
      source.lists[used++] = {set.starts, set.cols, has_one_window ? set.words : nullptr,
                              kernel::ceil_div(frame.cols->count(), 32)};
    } else {
      scattered.push_back(set);
    }
  }
  Storage scratch(queue, Lifetime::kCall);
  if (!scattered.empty()) source.lists[used] = dealt(queue, frame, scattered, scratch);
  return Uniter(queue, frame, {.sets = source}).pattern("the number of blocks");
}

BlockSet PatternView::blocks() const {
  const pattern::Blocks& all = stored->blocks;
  if (moves_blocks()) return {all.lists.keys, all.rows, stored->count, false};
  return {all.rows,         all.lists.keys, stored->count, !stored->is_general(),
          all.lists.starts, all.lists.words};
}

SharedPattern united(const Queue& queue, const Frame& frame, std::span<const PatternView> views) {
  const SharedPattern& first = views.front().stored;
  if (first->symmetry == frame.symmetry && std::ranges::all_of(views, [&](const PatternView& view) {
        return view.stored == first && !view.moves_blocks();
      })) {
    return first;
  }
  Memo::Key key{static_cast<uint64_t>(frame.symmetry)};
  std::vector<BlockSet> sets;
  for (const PatternView& view : views) {
    const uint64_t name = 2 * view.stored->serial + (view.moves_blocks() ? 1 : 0);
    if (std::find(key.begin() + 1, key.end(), name) != key.end()) continue;
    key.push_back(name);
    sets.push_back(view.blocks());
  }
  return queue
      .remembered<Union>(key,
                         [&] { return std::make_shared<Union>(Union{united(queue, frame, sets)}); })
      ->pattern;
}

std::shared_ptr<const Lookup> look_up(const Queue& queue, const Pattern& wanted,
                                      const PatternView& in) {
  if (&wanted == in.stored.get() && !in.moves_blocks())
    return std::make_shared<Lookup>(Lookup{Storage(queue), nullptr, wanted.blocks.offsets});
  const Memo::Key key{wanted.serial, in.stored->serial, in.moves_blocks() ? 1U : 0U};
  return queue.remembered<Lookup>(key, [&] {
    Storage storage(queue);
    const auto [offsets, numbers] = storage.room_for_both<Index, int>(wanted.count);
    const pattern::Locate functor{.wanted = wanted.blocks,
                                  .count = wanted.count,
                                  .stored = in.stored->blocks,
                                  .view = in.view(),
                                  .numbers = numbers,
                                  .offsets = offsets};
    queue.each(pattern::family(), functor, functor.items());
    return std::make_shared<Lookup>(Lookup{std::move(storage), numbers, offsets});
  });
}

Listing::Listing(const Queue& queue, const PatternView& of)
    : PatternView(of),
      pattern(united(queue, {of.rows(), of.cols()}, std::span(&of, 1))),
      lookup(look_up(queue, *pattern, of)) {}

Selection::Selection(const Queue& queue, const SharedPattern& all, const double* norms,
                     double threshold)
    : offsets(queue.scratch<Index>(all->count)),
      census(queue, {all->blocks, all->count, norms, threshold}, offsets.as<Index>()),
      pattern(all) {
  if (census.total().count == all->count) return;
  pattern = pattern_with(queue, *all, census.total(), [&] {
    Lists lists(queue, static_cast<int>(census.total().count));
    lists.starts = lists.storage.room_for<int>(all->rows->count() + 1);
    lists.make_room_for_names();
    lists.make_room_for_places();
    census.write(lists, all->rows->count());
    return lists;
  });
}

}  // namespace smmforge::ops
