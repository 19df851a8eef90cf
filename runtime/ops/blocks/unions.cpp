#include "runtime/ops/blocks/unions.hpp"

#include <algorithm>

#include "runtime/backends/prefix_sums.hpp"
#include "runtime/ops/blocks/census.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops {
namespace {

void unite(const Queue& queue, const Uniter::Arguments& args) {
  if (args.count > 0) queue.context->run(pattern::unite_problem(), args, queue.stream);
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
    : queue_(queue), args_(source), lists_{Storage(queue)} {
  Storage scratch(queue, Lifetime::kCall);
  auto* const summary = scratch.zeros<Summary>(1);
  args_.starts = lists_.starts = lists_.storage.room_for<int>(args_.count + 1);
  Arguments counting = args_;
  if (args_.products.a.lists.starts != nullptr) counting.totals = &summary->totals;
  unite(queue, counting);
  prefix_sums(queue.backend(),
              {.input = args_.starts,
               .output = args_.starts,
               .wide_total = &summary->count,
               .count = args_.count},
              queue.stream);
  summary_ = queue.read(summary);
}

Lists Uniter::list(const char* what) && {
  lists_.count = within(summary_.count, 0, kMostEntries, what);
  args_.keys = lists_.keys = lists_.storage.room_for<int>(lists_.count);
  args_.rows = lists_.rows = lists_.storage.room_for<int>(lists_.count);
  if (lists_.count > 0) unite(queue_, args_);
  return std::move(lists_);
}

SharedPattern united(const Queue& queue, const Frame& frame, std::span<const BlockSet> sets) {
  using kernel::unite::Sets;
  Sets source;
  int used = 0;
  std::vector<BlockSet> scattered;
  for (const BlockSet& set : sets) {
    // The last place is kept for the sets that must be dealt out.
    if (set.starts != nullptr && set.mirrored == (frame.symmetry != Symmetry::kGeneral) &&
        used + 1 < Sets::kMost) {
      source.lists[used++] = {set.starts, set.cols};
    } else {
      scattered.push_back(set);
    }
  }
  Storage scratch(queue, Lifetime::kCall);
  if (!scattered.empty()) source.lists[used] = dealt(queue, frame, scattered, scratch);
  return make_pattern(
      queue, frame,
      Uniter(queue, {.sets = source, .count = frame.rows->count(), .width = frame.cols->count()})
          .list("the number of blocks"));
}

BlockSet PatternView::blocks() const {
  const pattern::Blocks& all = stored->blocks;
  if (moves_blocks()) return {all.lists.keys, all.rows, stored->count, false};
  return {all.rows, all.lists.keys, stored->count, !stored->is_general(), all.lists.starts};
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
    const pattern::Locate functor{.wanted = wanted.blocks,
                                  .stored = in.stored->blocks,
                                  .view = in.view(),
                                  .numbers = storage.room_for<int>(wanted.count),
                                  .offsets = storage.room_for<Index>(wanted.count)};
    queue.each(pattern::family(), functor, wanted.count);
    return std::make_shared<Lookup>(Lookup{std::move(storage), functor.numbers, functor.offsets});
  });
}

Listing::Listing(const Queue& queue, const PatternView& of)
    : PatternView(of),
      pattern(united(queue, {of.rows(), of.cols()}, std::span(&of, 1))),
      lookup(look_up(queue, *pattern, of)) {}

Selection heavy_blocks(const Queue& queue, const SharedPattern& all, const double* norms,
                       double threshold) {
  const Census census(queue, {all->blocks, all->count, norms, threshold});
  const int count = census.total.count;
  if (count == all->count) return {all, {}};
  Buffer offsets = queue.scratch<Index>(count);
  pattern::Select select{.heavy = census.heavy,
                         .firsts = census.firsts.as<int>(),
                         .old_offsets = offsets.as<Index>(),
                         .row_count = all->rows->count()};
  const auto launch = [&] {
    queue.each(pattern::family(), select, census.stretches, kernel::kWarpSize);
  };
  SharedPattern kept = pattern_with(queue, *all, census.total, [&] {
    Lists lists{Storage(queue), count};
    select.starts = lists.starts = lists.storage.room_for<int>(select.row_count + 1);
    select.keys = lists.keys = lists.storage.room_for<int>(count);
    select.rows = lists.rows = lists.storage.room_for<int>(count);
    launch();
    return lists;
  });
  // A pattern that was remembered needs only the offsets.
  if (select.starts == nullptr) launch();
  return {std::move(kept), std::move(offsets)};
}

}  // namespace smmforge::ops
