#include "runtime/distributed/blocks.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "generator/core/error.hpp"
#include "runtime/core/huge_pages.hpp"
#include "runtime/ops/matrix/elements.hpp"

namespace smmforge::distributed {
namespace {

constexpr double kWordsPerThread = 1 << 17;
constexpr size_t kBlocksPerThread = 1 << 15;

// Consecutive shares of some blocks, one for each thread that is worth waking.
class Shares {
 public:
  Shares(size_t blocks, ThreadPool& threads, int64_t most = INT32_MAX)
      : blocks_(blocks),
        threads_(threads),
        count_(std::clamp<int64_t>(std::min<int64_t>(blocks / kBlocksPerThread, most), 1,
                                   threads.size())) {}

  int64_t count() const { return count_; }

  // Calls body(share, first block, end).
  template <class Body>
  void each(const Body& body) const {
    threads_.run_over(count_, count_, [&](int64_t share, int64_t end) {
      for (; share < end; ++share)
        body(share, blocks_ * share / count_, blocks_ * (share + 1) / count_);
    });
  }

  // Calls place(block, the sum of the lengths before it), and returns the sum of all.
  template <class Length, class Place>
  int64_t scan(const Length& length, const Place& place) const {
    std::vector<int64_t> before(count_ + 1);
    each([&](int64_t share, size_t i, size_t end) {
      int64_t sum = 0;
      for (; i < end; ++i) sum += length(i);
      before[share + 1] = sum;
    });
    std::partial_sum(before.begin(), before.end(), before.begin());
    each([&](int64_t share, size_t i, size_t end) {
      for (int64_t sum = before[share]; i < end; sum += length(i++)) place(i, sum);
    });
    return before.back();
  }

 private:
  size_t blocks_;
  ThreadPool& threads_;
  int64_t count_;
};

// Where each block starts when they lie side by side, and then the end.
List<int64_t> offsets_of(const Shape& shape, const Blocks& blocks, ThreadPool& threads) {
  List<int64_t> offsets(blocks.size() + 1);
  offsets.back() = Shares(blocks.size(), threads)
                       .scan([&](size_t i) { return shape.length(blocks[i]); },
                             [&](size_t i, int64_t sum) { offsets[i] = sum; });
  return offsets;
}

// Copies elements [first, end) of that order. Blocks that already follow each other go at once.
void copy_range(const Blocks& blocks, const List<int64_t>& offsets, int64_t first, int64_t end,
                double* to) {
  auto at = std::ranges::upper_bound(offsets, first) - offsets.begin() - 1;
  while (first < end) {
    const double* from = blocks[at].values + (first - offsets[at]);
    do {
      ++at;
    } while (offsets[at] < end && blocks[at].values == from + (offsets[at] - first));
    const int64_t count = std::min(offsets[at], end) - first;
    to = std::copy_n(from, count, to);
    first += count;
  }
}

// By counting: each share finds where its blocks of each row go. Returns where the rows start.
std::vector<int> sort_by_row(Blocks& blocks, size_t rows, ThreadPool& threads) {
  const Shares shares(blocks.size(), threads, blocks.size() / (8 * rows + 1));
  std::vector<int> next(rows * shares.count());
  shares.each([&](int64_t share, size_t i, size_t end) {
    for (; i < end; ++i) ++next[share * rows + blocks[i].row];
  });
  std::vector<int> starts(rows + 1);
  int placed = 0;
  for (size_t row = 0; row < rows; starts[++row] = placed) {
    for (size_t at = row; at < next.size(); at += rows) {
      const int count = std::exchange(next[at], placed);
      placed += count;
    }
  }
  if (std::ranges::is_sorted(blocks, {}, &Block::row)) return starts;
  Blocks sorted(blocks.size());
  shares.each([&](int64_t share, size_t i, size_t end) {
    for (; i < end; ++i) sorted[next[share * rows + blocks[i].row]++] = blocks[i];
  });
  blocks = std::move(sorted);
  return starts;
}

// Sorts the blocks by row and then by column.
ops::HostPattern pattern_of(const Shape& shape, Blocks& blocks, ThreadPool& threads) {
  if (blocks.size() > INT32_MAX) refuse("a matrix has more than 2^31 blocks");
  const auto checked = [](const std::vector<int>& sizes) {
    return ops::checked_sizes(sizes.data(), std::ssize(sizes), "the block sizes");
  };
  ops::HostPattern host{checked(shape.row_sizes), checked(shape.col_sizes),
                        sort_by_row(blocks, shape.row_sizes.size(), threads)};
  host.columns.reserve(blocks.size());
  ask_for_huge_pages(host.columns.data(), blocks.size() * sizeof(int));
  host.columns.resize(blocks.size());
  const auto by_column = [](const Block& x, const Block& y) { return x.col < y.col; };
  threads.run_over(
      host.rows(), Shares(blocks.size(), threads).count(), [&](int64_t row, int64_t end) {
        for (; row < end; ++row) {
          const std::span line(blocks.begin() + host.starts[row],
                               blocks.begin() + host.starts[row + 1]);
          // A row comes in a few sorted runs, one from each rank.
          if (!std::ranges::is_sorted(line, by_column)) std::ranges::stable_sort(line, by_column);
          std::ranges::transform(line, host.columns.begin() + host.starts[row], &Block::col);
        }
      });
  return host;
}

}  // namespace

int64_t Shape::length(const Blocks& blocks) const {
  int64_t total = 0;
  for (const Block& block : blocks) total += length(block);
  return total;
}

void copy_values(const Shape& shape, const Blocks& blocks, double* to, ThreadPool& threads) {
  const List<int64_t> offsets = offsets_of(shape, blocks, threads);
  threads.run_over(
      offsets.back(), offsets.back() / kWordsPerThread,
      [&](int64_t first, int64_t end) { copy_range(blocks, offsets, first, end, to + first); });
}

void pack(const Shape& shape, const Blocks& blocks, double* parcel, ThreadPool& threads) {
  const size_t count = blocks.size();
  *parcel++ = static_cast<double>(count);
  auto* const places = reinterpret_cast<char*>(parcel);
  Shares(count, threads).each([&](int64_t /*share*/, size_t i, size_t end) {
    for (; i < end; ++i) {
      std::memcpy(places + i * sizeof(int), &blocks[i].row, sizeof(int));
      std::memcpy(places + (count + i) * sizeof(int), &blocks[i].col, sizeof(int));
    }
  });
  copy_values(shape, blocks, parcel + count, threads);
}

void pack(const Matrix& matrix, double* parcel) {
  const Queue& queue = matrix.queue();
  const size_t bytes = matrix.blocks() * sizeof(int);
  *parcel++ = matrix.blocks();
  auto* const places = reinterpret_cast<char*>(parcel);
  queue.backend().download(places, matrix.pattern()->blocks.rows, bytes, queue.stream);
  queue.backend().download(places + bytes, matrix.pattern()->blocks.lists.keys, bytes,
                           queue.stream);
  const Matrix wide = ops::converted(matrix, ops::in_doubles(matrix.type()));
  queue.backend().download(parcel + matrix.blocks(), wide.values(),
                           wide.length() * size_of(wide.type()), queue.stream);
}

const double* unpack(const Shape& shape, const double* parcel, Blocks& blocks,
                     ThreadPool& threads) {
  const auto count = static_cast<size_t>(*parcel++);
  const auto* const places = reinterpret_cast<const char*>(parcel);
  const double* const values = parcel + count;
  const auto block_at = [&](size_t i, int64_t offset) {
    Block block{.values = values + offset};
    std::memcpy(&block.row, places + i * sizeof(int), sizeof(int));
    std::memcpy(&block.col, places + (count + i) * sizeof(int), sizeof(int));
    return block;
  };
  const size_t first = blocks.size();
  blocks.resize(first + count);
  return values + Shares(count, threads)
                      .scan([&](size_t i) { return shape.length(block_at(i, 0)); },
                            [&](size_t i, int64_t sum) { blocks[first + i] = block_at(i, sum); });
}

Matrix upload(const Queue& queue, const Shape& shape, Blocks blocks, ThreadPool& threads) {
  ops::SharedPattern packed =
      ops::packed_pattern(queue, pattern_of(shape, blocks, threads), shape.symmetry);
  const List<int64_t> offsets = offsets_of(shape, blocks, threads);
  Buffer values = queue.allocate(offsets.back() * sizeof(double), queue.lifetime);
  const Fill fill = [&](void* to, size_t first, size_t count) {
    copy_range(blocks, offsets, first, first + count, static_cast<double*>(to));
  };
  queue.backend().gather(values.as(), offsets.back(), sizeof(double), fill, queue.stream);
  return ops::converted({queue, ops::in_doubles(shape.type), std::move(packed), std::move(values)},
                        shape.type);
}

HeldBlocks download(const Matrix& matrix, ThreadPool& threads) {
  HeldBlocks held;
  if (matrix.queue().backend().uses_host_memory() && is_double(matrix.type())) {
    const auto& stored = matrix.pattern()->blocks;
    const auto* const values = static_cast<const double*>(matrix.values());
    held.matrix = matrix;
    held.blocks.resize(matrix.blocks());
    for (int at = 0; at < matrix.blocks(); ++at) {
      held.blocks[at] = {stored.rows[at], stored.lists.keys[at],
                         values + stored.offsets[at] * words_in(matrix.type())};
    }
    return held;
  }
  double* parcel = held.parcels.emplace_back(parcel_words(matrix)).data();
  pack(matrix, parcel);
  unpack(Shape::of(matrix), parcel, held.blocks, threads);
  return held;
}

HeldBlocks exchange(const Ranks& ranks, const Shape& shape, const std::vector<Blocks>& groups,
                    const std::function<int(int)>& group_for, ThreadPool& threads) {
  std::vector<Words> packed;
  for (const Blocks& group : groups) {
    pack(shape, group, packed.emplace_back(parcel_words(shape, group)).data(), threads);
  }
  std::vector<std::span<const double>> parcels(ranks.size());
  for (int to = 0; to < ranks.size(); ++to) parcels[to] = packed[group_for(to)];
  HeldBlocks held{.parcels = ranks.exchange(parcels)};
  held.parcels[ranks.rank()] = std::move(packed[group_for(ranks.rank())]);
  for (const Words& parcel : held.parcels) unpack(shape, parcel.data(), held.blocks, threads);
  return held;
}

HeldBlocks send_to_owners(const Ranks& ranks, const Shape& shape, const Blocks& blocks,
                          const std::function<int(const Block&)>& owner, ThreadPool& threads) {
  std::vector<Blocks> groups(ranks.size());
  for (const Block& block : blocks) groups[owner(block)].push_back(block);
  return exchange(ranks, shape, groups, std::identity{}, threads);
}

}  // namespace smmforge::distributed
