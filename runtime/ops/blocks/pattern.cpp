#include "runtime/ops/blocks/pattern.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "runtime/ops/blocks/census.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops {
namespace {

std::atomic<uint64_t> serials_given = 0;

pattern::Blocks blocks_of(const Frame& frame, const Lists& lists) {
  return {.lists = {lists.starts, lists.keys},
          .rows = lists.rows,
          .lengths = lists.lengths,
          .offsets = lists.offsets,
          .row_sizes = frame.rows->on_device,
          .col_sizes = frame.cols->on_device};
}

std::shared_ptr<Pattern> pattern_of(const Queue& queue, const Frame& frame, Lists lists,
                                    const pattern::Tally& tally) {
  pattern::Blocks blocks = blocks_of(frame, lists);
  blocks.lists = lists.indexed(queue, frame.rows->count(), frame.cols->count());
  return std::make_shared<Pattern>(
      Pattern{frame, ++serials_given, std::move(lists.storage), lists.count, blocks, tally.length,
              static_cast<double>(tally.neighbours) / std::max(lists.count, 1)});
}

// Holds lists that came from the host, and their census.
class Upload {
 public:
  Upload(const Queue& queue, const Frame& frame, const std::vector<int>& starts,
         const std::vector<int>& keys)
      : lists_(uploaded(queue, starts, keys)),
        census_(queue, {blocks_of(frame, lists_), lists_.count}) {}

  const pattern::Tally& tally() const { return census_.total(); }

  Lists side_by_side() {
    lists_.make_room_for_places();
    census_.write({.lengths = lists_.lengths, .offsets = lists_.offsets}, 0);
    return std::move(lists_);
  }

 private:
  static Lists uploaded(const Queue& queue, const std::vector<int>& starts,
                        const std::vector<int>& keys) {
    Lists lists(queue, static_cast<int>(keys.size()));
    lists.starts = lists.storage.copy_of(starts);
    lists.keys = lists.storage.copy_of(keys);
    lists.rows = lists.storage.room_for<int>(lists.count);
    queue.each(pattern::family(), pattern::NumberRows{.starts = lists.starts, .rows = lists.rows},
               std::ssize(starts) - 1, kernel::kWarpSize);
    return lists;
  }

  Lists lists_;
  Census census_;
};

SharedPattern packed_pattern(const Queue& queue, const Frame& frame, const std::vector<int>& starts,
                             const std::vector<int>& keys) {
  Upload upload(queue, frame, starts, keys);
  return pattern_with(queue, frame, upload.tally(), [&] { return upload.side_by_side(); });
}

Frame frame_of(const Queue& queue, const HostPattern& host, Symmetry symmetry) {
  const SharedPartition rows = partition_of(queue, host.row_sizes);
  return {rows, host.col_sizes == host.row_sizes ? rows : partition_of(queue, host.col_sizes),
          symmetry};
}

// Row r has the columns span_of(r).
template <class SpanOf>
SharedPattern spanned(const Queue& queue, const Frame& frame, const SpanOf& span_of) {
  std::vector<int> starts{0};
  for (int row = 0; row < frame.rows->count(); ++row) {
    const kernel::Range span = span_of(row);
    starts.push_back(within(int64_t{starts.back()} + span.end - span.begin, 0, kMostEntries,
                            "the number of blocks"));
  }
  std::vector<int> keys(starts.back());
  for (int row = 0; row < frame.rows->count(); ++row)
    std::iota(keys.begin() + starts[row], keys.begin() + starts[row + 1], span_of(row).begin);
  return packed_pattern(queue, frame, starts, keys);
}

}  // namespace

void Lists::make_room_for_names() { std::tie(keys, rows) = storage.room_for_both<int, int>(count); }

void Lists::make_room_for_places() {
  std::tie(offsets, lengths) = storage.room_for_both<Index, int>(count);
}

bool Lists::make_room_for_index(int lists, int width) {
  constexpr int64_t kShortList = 8;
  constexpr int64_t kMostWordsAKey = 4;
  const int64_t all_words = int64_t{lists} * kernel::ceil_div(width, 32);
  if (count <= kShortList * lists || all_words > kMostWordsAKey * count ||
      count == int64_t{lists} * width)
    return false;
  words = storage.room_for<pattern::Word>(all_words);
  words_each = kernel::ceil_div(width, 32);
  return true;
}

pattern::Lists Lists::indexed(const Queue& queue, int lists, int width) {
  if (words == nullptr && make_room_for_index(lists, width)) {
    queue.each(pattern::family(), pattern::IndexKeys{{starts, keys}, words, words_each},
               int64_t{lists} * words_each);
  }
  return {starts, keys, words, words_each};
}

std::map<int, int> count_sizes(std::span<const int> sizes) {
  std::map<int, int> counts;
  for (const int size : sizes) ++counts[size];
  return counts;
}

Partition::Partition(const Queue& queue, std::vector<int> block_sizes)
    : serial(++serials_given),
      sizes(std::move(block_sizes)),
      size_counts(count_sizes(sizes)),
      storage(queue) {
  std::vector<int> both = sizes;
  for (const int size : sizes) {
    both.push_back(static_cast<int>(side));
    side += size;
    largest = std::max(largest, size);
  }
  both.push_back(static_cast<int>(side));
  on_device = storage.copy_of(both);
  firsts = on_device + count();
}

SharedPartition partition_of(const Queue& queue, const std::vector<int>& sizes) {
  // Equal partitions have one hash, and so may a few others. Each has a seat of its own.
  constexpr uint64_t kSeats = 4;
  const uint64_t hash = std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(sizes.data()), sizes.size() * sizeof(int)});
  const auto make = [&] { return std::make_shared<const Partition>(queue, sizes); };
  for (uint64_t seat = 0; seat < kSeats; ++seat) {
    SharedPartition seated = queue.remembered<Partition>({hash, seat}, make);
    if (seated->sizes == sizes) return seated;
  }
  return make();
}

void check_same(const Partition& x, const char* x_name, const Partition& y, const char* y_name) {
  if (&x == &y) return;
  if (x.count() != y.count())
    refuse("there are {} {}, but {} {}", x.count(), x_name, y.count(), y_name);
  const auto [left, right] = std::ranges::mismatch(x.sizes, y.sizes);
  if (left == x.sizes.end()) return;
  refuse("the {} and the {} differ in size: after {} equal ones come {} and {}", x_name, y_name,
         left - x.sizes.begin(), *left, *right);
}

void check_frame(const Frame& frame, const char* name) {
  if (frame.symmetry == Symmetry::kGeneral) return;
  check_same(*frame.rows, text("block rows of {}, which has a symmetry,", name).c_str(),
             *frame.cols, "block columns");
}

SharedPattern pattern_with(const Queue& queue, const Frame& frame, const pattern::Tally& tally,
                           const std::function<Lists()>& list) {
  Memo::Key key{frame.rows->serial, frame.cols->serial, static_cast<uint64_t>(frame.symmetry),
                static_cast<uint64_t>(tally.count), static_cast<uint64_t>(tally.length)};
  key.insert(key.end(), std::begin(tally.digest), std::end(tally.digest));
  return queue.remembered<Pattern>(key, [&] { return pattern_of(queue, frame, list(), tally); });
}

SharedPattern packed_pattern(const Queue& queue, const HostPattern& host, Symmetry symmetry) {
  const Frame frame = frame_of(queue, host, symmetry);
  check_frame(frame, "the matrix");
  for (int row = 0; row < host.rows() && symmetry != Symmetry::kGeneral; ++row) {
    if (host.starts[row] == host.starts[row + 1] || host.columns[host.starts[row]] >= row) continue;
    refuse(
        "a matrix with a symmetry has no blocks below the diagonal, but ({}, {}), counted from 0, "
        "is given",
        row, host.columns[host.starts[row]]);
  }
  return packed_pattern(queue, frame, host.starts, host.columns);
}

SharedPattern placed_pattern(const Queue& queue, const HostPattern& host) {
  const Frame frame = frame_of(queue, host, Symmetry::kGeneral);
  Upload upload(queue, frame, host.starts, host.columns);
  const auto made = pattern_of(queue, frame, upload.side_by_side(), upload.tally());
  if (!host.is_packed())
    made->blocks.offsets = reinterpret_cast<const Index*>(made->storage.copy_of(host.offsets));
  made->length = host.length;
  return made;
}

SharedPattern diagonal_pattern(const Queue& queue, const SharedPartition& side) {
  return queue.remembered<Pattern>({side->serial}, [&] {
    return spanned(queue, {side, side}, [](int row) { return kernel::Range{row, row + 1}; });
  });
}

SharedPattern full_pattern(const Queue& queue, const Frame& frame) {
  return queue.remembered<Pattern>(
      {frame.rows->serial, frame.cols->serial, static_cast<uint64_t>(frame.symmetry)}, [&] {
        return spanned(queue, frame, [&](int row) {
          return kernel::Range{frame.symmetry == Symmetry::kGeneral ? 0 : row, frame.cols->count()};
        });
      });
}

HostPattern pattern_on_host(const Queue& queue, const Pattern& pattern) {
  HostPattern host{pattern.rows->sizes,
                   pattern.cols->sizes,
                   std::vector<int>(pattern.rows->count() + 1),
                   std::vector<int>(pattern.count),
                   std::vector<int64_t>(pattern.count),
                   pattern.length};
  const auto download = [&](auto& to, const void* from) {
    queue.backend().download(to.data(), from, to.size() * sizeof to[0], queue.stream);
  };
  download(host.starts, pattern.blocks.lists.starts);
  download(host.columns, pattern.blocks.lists.keys);
  download(host.offsets, pattern.blocks.offsets);
  return host;
}

int lanes_for(const Pattern& pattern, int elements_each) {
  const int64_t wanted = pattern.length / std::max(pattern.count, 1) / elements_each;
  return static_cast<int>(
      std::bit_ceil<uint64_t>(std::clamp<int64_t>(wanted, 1, kernel::kWarpSize)));
}

}  // namespace smmforge::ops
