#include "runtime/ops/blocks/host_pattern.hpp"

#include <algorithm>
#include <numeric>

#include "generator/smm/family.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops {
namespace {

constexpr int kMostLines = 1 << 26;
constexpr int64_t kFarthestOffset = int64_t{1} << 56;

void read_starts(const HostPattern::Arrays& given, const char* name, HostPattern& pattern) {
  if (given.rows == 0) return;
  const int base = given.base;
  check_indices(given.row_starts, text("{}.row_starts", name).c_str());
  if (given.row_starts[0] != base) {
    refuse("{}.row_starts begins with {}, but the index base is {}", name, given.row_starts[0],
           base);
  }
  for (int row = 0; row < given.rows; ++row) {
    const int64_t blocks = int64_t{given.row_starts[row + 1]} - given.row_starts[row];
    if (blocks < 0 || blocks > given.cols) {
      refuse("{}.row_starts gives row {} {} blocks, but there are {} columns", name, row + base,
             blocks, given.cols);
    }
    pattern.starts.push_back(given.row_starts[row + 1] - base);
  }
  within(pattern.starts.back(), 0, kMostEntries, text("the number of blocks of {}", name).c_str());
}

// The numbers from `base` to `most`, counted from 0.
template <class To, class From>
std::vector<To> rebased(const From* given, int count, int base, int64_t most,
                        const std::string& name) {
  const std::span numbers(given, count);
  const auto [least, greatest] = std::ranges::minmax(numbers);
  if (least < base || greatest > most) {
    refuse("{} is {}, but must be from {} to {}", name, least < base ? least : greatest, base,
           most);
  }
  std::vector<To> all(numbers.begin(), numbers.end());
  if (base != 0) {
    for (To& number : all) number -= base;
  }
  return all;
}

int64_t packed_length(const HostPattern& pattern) {
  int64_t length = 0;
  pattern.each_block([&](int row, int at) { length += pattern.block_length(row, at); });
  return length;
}

void sort_row(HostPattern& pattern, int row, int base, const char* name) {
  const int begin = pattern.starts[row];
  const auto keys = std::span(pattern.columns).subspan(begin, pattern.starts[row + 1] - begin);
  if (std::ranges::adjacent_find(keys, std::greater_equal{}) == keys.end()) return;
  if (pattern.offsets.empty()) pattern.pack();
  std::vector<std::pair<int, int64_t>> blocks;
  for (const int key : keys) blocks.emplace_back(key, pattern.offsets[begin + blocks.size()]);
  std::ranges::sort(blocks);
  for (size_t i = 0; i < blocks.size(); ++i)
    std::tie(keys[i], pattern.offsets[begin + i]) = blocks[i];
  if (const auto twice = std::ranges::adjacent_find(keys); twice != keys.end()) {
    refuse("{} has the block ({}, {}) twice", name, row + base, *twice + base);
  }
}

}  // namespace

std::vector<int> checked_sizes(const int32_t* sizes, int64_t count, const std::string& name) {
  within(count, 0, kMostLines, ("the length of " + name).c_str());
  if (count > 0) check_indices(sizes, name.c_str());
  const std::string each = "one of " + name;
  for (const int size : std::span(sizes, count)) within(size, 0, smm::kLargestSide, each.c_str());
  within(std::accumulate(sizes, sizes + count, int64_t{0}), 0, INT32_MAX,
         ("the sum of " + name).c_str());
  return {sizes, sizes + count};
}

HostPattern HostPattern::checked(const Arrays& given, const char* name) {
  HostPattern pattern{checked_sizes(given.row_sizes, given.rows, text("{}.row_sizes", name)),
                      checked_sizes(given.col_sizes, given.cols, text("{}.col_sizes", name))};
  read_starts(given, name, pattern);
  const int count = pattern.starts.back();
  if (count == 0) return pattern;
  check_indices(given.columns, text("{}.columns", name).c_str());
  pattern.columns = rebased<int>(given.columns, count, given.base, pattern.cols() - 1 + given.base,
                                 text("a column of {}", name));
  if (given.offsets == nullptr && given.wide_offsets == nullptr) {
    pattern.length = packed_length(pattern);
  } else {
    const std::string offset = text("an offset of {}", name);
    if (given.offsets != nullptr) check_indices(given.offsets, text("{}.offsets", name).c_str());
    pattern.offsets =
        given.offsets != nullptr
            ? rebased<int64_t>(given.offsets, count, given.base, INT32_MAX, offset)
            : rebased<int64_t>(given.wide_offsets, count, given.base, kFarthestOffset, offset);
    pattern.each_block([&](int row, int at) {
      pattern.length =
          std::max(pattern.length, pattern.offsets[at] + pattern.block_length(row, at));
    });
  }
  for (int row = 0; row < pattern.rows(); ++row) sort_row(pattern, row, given.base, name);
  return pattern;
}

void HostPattern::pack() {
  offsets.resize(columns.size());
  int64_t end = 0;
  each_block([&](int row, int at) {
    offsets[at] = end;
    end += block_length(row, at);
  });
  length = end;
}

bool HostPattern::is_packed() const {
  if (offsets.empty()) return true;
  int64_t end = 0;
  bool packed = true;
  each_block([&](int row, int at) {
    packed &= offsets[at] == end;
    end += block_length(row, at);
  });
  return packed;
}

void check_disjoint(const HostPattern& pattern, const char* name) {
  if (pattern.is_packed()) return;
  std::vector<std::pair<int64_t, int64_t>> spans;
  pattern.each_block([&](int row, int at) {
    const int length = pattern.block_length(row, at);
    if (length > 0) spans.emplace_back(pattern.offsets[at], pattern.offsets[at] + length);
  });
  if (!std::ranges::is_sorted(spans)) std::ranges::sort(spans);
  const auto first =
      std::ranges::adjacent_find(spans, [](auto x, auto y) { return x.second > y.first; });
  if (first != spans.end())
    refuse("two blocks of {} overlap, {} elements into its values", name, first[1].first);
}

}  // namespace smmforge::ops
