#include "runtime/distributed/blocks.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "generator/core/error.hpp"

namespace smmforge::distributed {
namespace {

constexpr double kWordsPerThread = 1 << 17;
constexpr double kBlocksPerThread = 1 << 15;

struct Coordinates {
  int row;
  int col;
};
static_assert(sizeof(Coordinates) == sizeof(double));

// Where each block starts when they lie side by side, and then the end.
std::vector<int64_t> offsets_of(const Shape& shape, const Blocks& blocks) {
  std::vector<int64_t> offsets(blocks.size() + 1);
  for (size_t i = 0; i < blocks.size(); ++i) offsets[i + 1] = offsets[i] + shape.length(blocks[i]);
  return offsets;
}

// Copies elements [first, end) of that order. Blocks that already follow each other go at once.
void copy_range(const Blocks& blocks, const std::vector<int64_t>& offsets, int64_t first,
                int64_t end, double* to) {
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

// Sorts by row and then by column. Returns where the rows start.
std::vector<int> sort_blocks(Blocks& blocks, size_t rows, ThreadPool& threads) {
  std::vector<int> starts(rows + 1);
  for (const Block& block : blocks) ++starts[block.row + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (!std::ranges::is_sorted(blocks, {}, &Block::row)) {
    Blocks by_rows(blocks.size());
    std::vector<int> next = starts;
    for (const Block& block : blocks) by_rows[next[block.row]++] = block;
    blocks = std::move(by_rows);
  }
  threads.run_over(rows, blocks.size() / kBlocksPerThread, [&](int64_t row, int64_t end) {
    for (; row < end; ++row) {
      const std::span line(blocks.begin() + starts[row], blocks.begin() + starts[row + 1]);
      if (!std::ranges::is_sorted(line, {}, &Block::col)) std::ranges::sort(line, {}, &Block::col);
    }
  });
  return starts;
}

}  // namespace

int64_t Shape::length(const Blocks& blocks) const {
  int64_t total = 0;
  for (const Block& block : blocks) total += length(block);
  return total;
}

void copy_values(const Shape& shape, const Blocks& blocks, double* to, ThreadPool& threads) {
  const std::vector<int64_t> offsets = offsets_of(shape, blocks);
  threads.run_over(
      offsets.back(), offsets.back() / kWordsPerThread,
      [&](int64_t first, int64_t end) { copy_range(blocks, offsets, first, end, to + first); });
}

void pack(const Shape& shape, const Blocks& blocks, double* parcel, ThreadPool& threads) {
  *parcel++ = static_cast<double>(blocks.size());
  for (const Block& block : blocks) {
    const Coordinates place{block.row, block.col};
    std::memcpy(parcel++, &place, sizeof place);
  }
  copy_values(shape, blocks, parcel, threads);
}

void pack(const Matrix& matrix, double* parcel) {
  const ops::HostPattern pattern = ops::pattern_on_host(matrix);
  *parcel++ = pattern.count();
  pattern.each_block([&](int row, int at) {
    const Coordinates place{row, pattern.columns[at]};
    std::memcpy(parcel++, &place, sizeof place);
  });
  ops::to_blocks(matrix, parcel, ops::Memory::kHost);
}

const double* unpack(const Shape& shape, const double* parcel, Blocks& blocks) {
  const auto count = static_cast<size_t>(*parcel++);
  if (blocks.empty()) blocks.reserve(count);
  const double* values = parcel + count;
  for (size_t i = 0; i < count; ++i) {
    Coordinates place{};
    std::memcpy(&place, parcel + i, sizeof place);
    blocks.push_back({place.row, place.col, values});
    values += shape.length(blocks.back());
  }
  return values;
}

Matrix upload(const Queue& queue, const Shape& shape, Blocks blocks, ThreadPool& threads) {
  if (blocks.size() > INT32_MAX) refuse("a matrix has more than 2^31 blocks");
  const auto checked = [](const std::vector<int>& sizes) {
    return ops::checked_sizes(sizes.data(), std::ssize(sizes), "the block sizes");
  };
  ops::HostPattern host{checked(shape.row_sizes), checked(shape.col_sizes),
                        sort_blocks(blocks, shape.row_sizes.size(), threads),
                        std::vector<int>(blocks.size())};
  std::ranges::transform(blocks, host.columns.begin(), &Block::col);
  ops::SharedPattern packed = ops::packed_pattern(queue, host, shape.symmetry);

  const std::vector<int64_t> offsets = offsets_of(shape, blocks);
  Buffer values = queue.allocate(offsets.back() * sizeof(double), queue.life);
  const Fill fill = [&](void* to, size_t first, size_t count) {
    copy_range(blocks, offsets, first, first + count, static_cast<double*>(to));
  };
  queue.backend().gather(values.as(), offsets.back(), sizeof(double), fill, queue.stream);
  return {queue, Type::kF64, std::move(packed), std::move(values)};
}

HeldBlocks download(const Matrix& matrix) {
  HeldBlocks held;
  double* parcel = held.parcels.emplace_back(parcel_words(matrix)).span().data();
  pack(matrix, parcel);
  unpack(Shape::of(matrix), parcel, held.blocks);
  return held;
}

HeldBlocks exchange(const Ranks& ranks, const Shape& shape, const std::vector<Blocks>& groups,
                    const std::function<int(int)>& group_for, ThreadPool& threads) {
  std::vector<Words> packed;
  for (const Blocks& group : groups) {
    pack(shape, group, packed.emplace_back(parcel_words(shape, group)).span().data(), threads);
  }
  std::vector<std::span<const double>> parcels(ranks.size());
  for (int to = 0; to < ranks.size(); ++to) parcels[to] = packed[group_for(to)].span();
  HeldBlocks held{.parcels = ranks.exchange(parcels)};
  held.parcels[ranks.rank()] = std::move(packed[group_for(ranks.rank())]);
  for (const Words& parcel : held.parcels) unpack(shape, parcel.span().data(), held.blocks);
  return held;
}

HeldBlocks send_to_owners(const Ranks& ranks, const Shape& shape, const Blocks& blocks,
                          const std::function<int(const Block&)>& owner, ThreadPool& threads) {
  std::vector<Blocks> groups(ranks.size());
  for (const Block& block : blocks) groups[owner(block)].push_back(block);
  return exchange(ranks, shape, groups, std::identity{}, threads);
}

}  // namespace smmforge::distributed
