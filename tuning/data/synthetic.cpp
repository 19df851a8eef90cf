#include "tuning/data/synthetic.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "tuning/data/array.hpp"

namespace smmforge {
namespace {

constexpr double kMostElements = 1.7e8;  // in one buffer
constexpr int kShortLength = 1600;
constexpr int kBinnedLength = 15000;

class Recipe {
 public:
  Recipe(int m, int n, int k, Pattern pattern, double most_flops, int stretch)
      : m_(m),
        n_(n),
        k_(k),
        pattern_(pattern),
        longest_side_((pattern == Pattern::kSparse ? 110 : 36) * stretch),
        most_blocks_(std::max(1.0, kMostElements / std::max({m * k, k * n, m * n}))),
        most_entries_(std::max(1.0, most_flops / (2.0 * m * n * k))),
        fill_(pattern == Pattern::kSparse ? 0.15 : 0.8) {}

  // Of the block matrices.
  int side() const {
    const double fits =
        std::min(std::cbrt(most_entries_ / (fill_ * fill_)), std::sqrt(most_blocks_));
    return std::clamp(static_cast<int>(fits), 1, longest_side_);
  }

  int length() const {
    if (pattern_ == Pattern::kScattered) return static_cast<int>(std::min(16005.0, most_entries_));
    const auto products = static_cast<int>(std::pow(side(), 3) * fill_ * fill_);
    if (pattern_ == Pattern::kBinned) return std::min(products, kBinnedLength);
    return pattern_ == Pattern::kShort ? std::min(products, kShortLength) : products;
  }

  Stack scattered() const {
    const int operands = std::min({10000, static_cast<int>(most_blocks_), length()});
    Random random(1);
    std::vector<int> targets(length());
    for (int& c : targets) c = random.below(std::max(1, operands / 10));
    std::ranges::sort(targets);
    Stack stack;
    for (const int c : targets) {
      const int a = random.below(operands);
      stack.add(entry_of(a, random.below(operands), c));
    }
    return stack;
  }

  Stack matrix_product() const {
    const int blocks = side();
    const std::vector<int> a = block_numbers(2);
    const std::vector<int> b = block_numbers(3);
    const size_t most = pattern_ == Pattern::kShort ? kShortLength : SIZE_MAX;
    Stack stack;
    for (int ij = 0, c = 0; ij < blocks * blocks; ++ij) {
      const size_t before = stack.entries.size();
      for (int l = 0; l < blocks && stack.entries.size() < most; ++l) {
        const int left = a[ij / blocks * blocks + l];
        const int right = b[l * blocks + ij % blocks];
        if (left >= 0 && right >= 0) stack.add(entry_of(left, right, c));
      }
      if (stack.entries.size() > before) ++c;
    }
    return stack;
  }

  // The products are met in the order of A's blocks, and wait in a bin for their block of C. A bin
  // goes into the stack when it is full, and at the end.
  Stack binned() const {
    constexpr size_t kBinLength = 16;
    const int blocks = side();
    const std::vector<int> a = block_numbers(2);
    const std::vector<int> b = block_numbers(3);
    std::map<int, std::vector<StackEntry>> bins;
    Stack stack;
    const auto empty = [&](std::vector<StackEntry>& bin) {
      for (const StackEntry& entry : std::exchange(bin, {})) stack.add(entry);
    };
    for (int il = 0, met = 0; il < blocks * blocks; ++il) {
      for (int j = 0; j < blocks && a[il] >= 0 && met < kBinnedLength; ++j) {
        const int right = b[il % blocks * blocks + j];
        if (right < 0) continue;
        const int c = il / blocks * blocks + j;
        ++met;
        bins[c].push_back(entry_of(a[il], right, c));
        if (bins[c].size() == kBinLength) empty(bins[c]);
      }
    }
    for (auto& [c, bin] : bins) empty(bin);
    return stack;
  }

 private:
  // An entry from the numbers of its blocks in packed buffers.
  StackEntry entry_of(int a, int b, int c) const {
    return {m_, n_, k_, a * m_ * k_, b * k_ * n_, c * m_ * n_};
  }

  // The number of each block of a square block matrix, by rows; -1 where there is none.
  std::vector<int> block_numbers(uint64_t seed) const {
    Random random(seed);
    std::vector<int> numbers;
    for (int i = 0, next = 0, blocks = side(); i < blocks * blocks; ++i) {
      numbers.push_back(i == 0 || random.chance(fill_) ? next++ : -1);
    }
    return numbers;
  }

  int m_;
  int n_;
  int k_;
  Pattern pattern_;
  int longest_side_;
  double most_blocks_;
  double most_entries_;
  double fill_;
};

// Gives the blocks of a matrix their offsets, in the order in which they are first named.
class Packer {
 public:
  int offset_of(int row, int col, int elements) {
    const auto [block, fresh] = offsets_.try_emplace({row, col}, end_);
    if (fresh) end_ += elements;
    return block->second;
  }

 private:
  std::map<std::pair<int, int>, int> offsets_;
  int end_ = 0;
};

}  // namespace

Stack synthetic_stack(int m, int n, int k, Pattern pattern, double most_flops, int stretch) {
  const Recipe recipe(m, n, k, pattern, most_flops, stretch);
  if (pattern == Pattern::kBinned) return recipe.binned();
  return pattern == Pattern::kScattered ? recipe.scattered() : recipe.matrix_product();
}

int synthetic_length(int m, int n, int k, Pattern pattern, double most_flops) {
  return Recipe(m, n, k, pattern, most_flops, 1).length();
}

Stack mixed_stack(const std::vector<int>& sizes, double most_flops) {
  constexpr int kSide = 52;
  const auto size = [&](int index) { return sizes[index % sizes.size()]; };
  const auto present = [](int matrix, int row, int col) {
    return row + col == 0 || random_at(matrix, row * kSide + col) % 2 == 0;
  };
  Stack stack{.transpose_limit = kDbcsrTransposeLimit, .mixed = true};
  std::array<Packer, 3> packers;
  double flops = 0;
  for (int at = 0; at < kSide * kSide * kSide && stack.entries.size() < 30000; ++at) {
    const int i = at / (kSide * kSide);
    const int l = at / kSide % kSide;
    const int j = at % kSide;
    if (!present(1, i, l) || !present(2, l, j)) continue;
    const auto [m, n, k] = std::array{size(i), size(j), size(l)};
    stack.add({m, n, k, packers[0].offset_of(i, l, m * k), packers[1].offset_of(l, j, k * n),
               packers[2].offset_of(i, j, m * n)});
    flops += 2.0 * m * n * k;
    const int64_t longest = std::max({stack.a_length, stack.b_length, stack.c_length});
    if (flops > most_flops || static_cast<double>(longest) > kMostElements) break;
  }
  return stack;
}

}  // namespace smmforge
