#include "runtime/ops/product/block_pattern.hpp"

#include <algorithm>
#include <numeric>

#include "generator/smm/family.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::plan {
namespace {

constexpr int kMostLines = 1 << 26;

std::vector<int> read_sizes(const int32_t* sizes, int64_t count, const std::string& name) {
  within(count, 0, kMostLines, ("the length of " + name).c_str());
  if (count > 0) check_indices(sizes, name.c_str());
  const std::string each = "one of " + name;
  for (const int size : std::span(sizes, count)) within(size, 0, smm::kLargestSide, each.c_str());
  within(std::accumulate(sizes, sizes + count, int64_t{0}), 0, INT32_MAX,
         ("the sum of " + name).c_str());
  return {sizes, sizes + count};
}

void read_starts(const smmforge_block_pattern& given, int base, const char* name,
                 BlockPattern& pattern) {
  if (given.rows == 0) return;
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

void sort_row(BlockPattern& pattern, int row, int base, const char* name) {
  const int begin = pattern.starts[row];
  const auto keys = std::span(pattern.keys).subspan(begin, pattern.starts[row + 1] - begin);
  if (std::ranges::adjacent_find(keys, std::greater_equal{}) == keys.end()) return;
  std::vector<std::pair<int, int>> blocks;
  for (const int key : keys) blocks.emplace_back(key, pattern.offsets[begin + blocks.size()]);
  std::ranges::sort(blocks);
  for (size_t i = 0; i < blocks.size(); ++i)
    std::tie(keys[i], pattern.offsets[begin + i]) = blocks[i];
  if (const auto twice = std::ranges::adjacent_find(keys); twice != keys.end()) {
    refuse("{} has the block ({}, {}) twice", name, row + base, *twice + base);
  }
}

void check_same(const std::vector<int>& x, const char* x_name, const std::vector<int>& y,
                const char* y_name) {
  if (x.size() != y.size())
    refuse("there are {} {}, but {} {}", x.size(), x_name, y.size(), y_name);
  const auto [left, right] = std::ranges::mismatch(x, y);
  if (left == x.end()) return;
  refuse("the {} and the {} differ in size: after {} equal ones come {} and {}", x_name, y_name,
         left - x.begin(), *left, *right);
}

}  // namespace

std::vector<int> BlockPattern::block_rows() const {
  std::vector<int> all(keys.size());
  each_block([&](int row, int at) { all[at] = row; });
  return all;
}

std::vector<int> BlockPattern::block_lengths() const {
  std::vector<int> all(keys.size());
  each_block([&](int row, int at) { all[at] = row_sizes[row] * col_sizes[keys[at]]; });
  return all;
}

double BlockPattern::neighbour_share() const {
  int neighbours = 0;
  each_block([&](int row, int at) {
    neighbours += at > starts[row] && keys[at - 1] + 1 == keys[at] ? 1 : 0;
  });
  return 1.0 * neighbours / std::max(count(), 1);
}

BlockPattern BlockPattern::transposed() const {
  BlockPattern other{col_sizes, row_sizes, std::vector<int>(cols() + 1), keys, offsets, length};
  for (const int col : keys) ++other.starts[col + 1];
  std::partial_sum(other.starts.begin(), other.starts.end(), other.starts.begin());
  std::vector<int> next = other.starts;
  each_block([&](int row, int at) {
    const int to = next[keys[at]]++;
    other.keys[to] = row;
    other.offsets[to] = offsets[at];
  });
  return other;
}

void BlockPattern::pack(const char* name) {
  offsets.resize(keys.size());
  length = 0;
  each_block([&](int row, int at) {
    offsets[at] = static_cast<int>(length);
    length += int64_t{row_sizes[row]} * col_sizes[keys[at]];
  });
  check_length(static_cast<double>(length), name);
}

BlockPattern read_pattern(const smmforge_block_pattern& given, int base, const char* name) {
  BlockPattern pattern{read_sizes(given.row_sizes, given.rows, text("{}.row_sizes", name)),
                       read_sizes(given.col_sizes, given.cols, text("{}.col_sizes", name))};
  read_starts(given, base, name, pattern);
  pattern.keys.resize(pattern.starts.back());
  if (pattern.count() == 0) return pattern;
  check_indices(given.columns, text("{}.columns", name).c_str());
  const std::string column = text("a column of {}", name);
  for (int at = 0; at < pattern.count(); ++at) {
    pattern.keys[at] =
        within(given.columns[at], base, pattern.cols() - 1 + base, column.c_str()) - base;
  }
  if (given.offsets == nullptr) {
    pattern.pack(name);
  } else {
    check_indices(given.offsets, text("{}.offsets", name).c_str());
    const std::string offset = text("an offset of {}", name);
    pattern.offsets.resize(pattern.count());
    pattern.each_block([&](int row, int at) {
      pattern.offsets[at] = within(given.offsets[at], base, INT32_MAX, offset.c_str()) - base;
      pattern.length =
          std::max(pattern.length, pattern.offsets[at] + int64_t{pattern.row_sizes[row]} *
                                                             pattern.col_sizes[pattern.keys[at]]);
    });
    check_length(static_cast<double>(pattern.length), name);
  }
  for (int row = 0; row < pattern.rows(); ++row) sort_row(pattern, row, base, name);
  return pattern;
}

void check_fit(const BlockPattern& a, const BlockPattern& b) {
  check_same(a.col_sizes, "block columns of a", b.row_sizes, "block rows of b");
}

void check_result(const BlockPattern& a, const BlockPattern& b, const BlockPattern& c) {
  check_same(a.row_sizes, "block rows of a", c.row_sizes, "block rows of c");
  check_same(b.col_sizes, "block columns of b", c.col_sizes, "block columns of c");
  std::vector<std::pair<int, int>> spans;
  c.each_block([&](int row, int at) {
    const int length = c.row_sizes[row] * c.col_sizes[c.keys[at]];
    if (length > 0) spans.emplace_back(c.offsets[at], c.offsets[at] + length);
  });
  if (!std::ranges::is_sorted(spans)) std::ranges::sort(spans);
  const auto first =
      std::ranges::adjacent_find(spans, [](auto x, auto y) { return x.second > y.first; });
  if (first != spans.end())
    refuse("two blocks of c overlap, {} elements into its values", first[1].first);
}

void check_length(double elements, const char* name) {
  if (elements < INT32_MAX) return;
  refuse("{} needs {:.0f} elements, but offsets are 32-bit; multiply a part of it at a time", name,
         elements);
}

Work work_of(const BlockPattern& a_cols, const BlockPattern& b) {
  const auto row_of = [](const BlockPattern& pattern, int row) {
    int64_t sizes = 0;
    for (int at = pattern.starts[row]; at < pattern.starts[row + 1]; ++at)
      sizes += pattern.col_sizes[pattern.keys[at]];
    return Work{1.0 * (pattern.starts[row + 1] - pattern.starts[row]), static_cast<double>(sizes)};
  };
  Work all;
  for (int k = 0; k < b.rows(); ++k) {
    const Work left = row_of(a_cols, k);
    const Work right = row_of(b, k);
    all.products += left.products * right.products;
    all.multiply_adds += left.multiply_adds * right.multiply_adds * b.row_sizes[k];
  }
  return all;
}

}  // namespace smmforge::plan
