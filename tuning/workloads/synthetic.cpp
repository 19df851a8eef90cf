#include "tuning/workloads/synthetic.hpp"

#include <algorithm>
#include <cmath>

#include "tuning/workloads/array.hpp"

namespace smmforge {
namespace {

constexpr double kMostFlops = 1.6e11;
constexpr double kMostElements = 1.7e8;  // in one buffer
constexpr size_t kShortLength = 1600;

// An entry from the numbers of its blocks in packed buffers.
StackEntry entry_of(const StackEntry& sizes, int a, int b, int c) {
  const auto [m, n, k, no_a, no_b, no_c] = sizes;
  return {m, n, k, a * m * k, b * k * n, c * m * n};
}

int most_blocks(const StackEntry& s) {
  const double largest = std::max({s.m * s.k, s.k * s.n, s.m * s.n});
  return std::max(1, static_cast<int>(kMostElements / largest));
}

double most_entries(const StackEntry& s) {
  return std::max(1.0, kMostFlops / (2.0 * s.m * s.n * s.k));
}

Stack scattered(const StackEntry& sizes) {
  const int count = static_cast<int>(std::min(16005.0, most_entries(sizes)));
  const int operands = std::min({10000, most_blocks(sizes), count});
  Random random(1);
  std::vector<int> targets(count);
  for (int& c : targets) c = random.below(std::max(1, operands / 10));
  std::ranges::sort(targets);
  Stack stack;
  for (const int c : targets) {
    const int a = random.below(operands);
    stack.add(entry_of(sizes, a, random.below(operands), c));
  }
  return stack;
}

// The number of each block of a square block matrix, by rows; -1 where there is none.
std::vector<int> block_numbers(int side, double fill, uint64_t seed) {
  Random random(seed);
  std::vector<int> numbers;
  int next = 0;
  for (int i = 0; i < side * side; ++i) {
    numbers.push_back(i == 0 || random.chance(fill) ? next++ : -1);
  }
  return numbers;
}

Stack matrix_product(const StackEntry& sizes, int full_side, double fill) {
  const double fits = std::min(std::cbrt(most_entries(sizes) / (fill * fill)),
                               std::sqrt(static_cast<double>(most_blocks(sizes))));
  const int side = std::clamp(static_cast<int>(fits), 1, full_side);
  const std::vector<int> a = block_numbers(side, fill, 2);
  const std::vector<int> b = block_numbers(side, fill, 3);
  Stack stack;
  int c = 0;
  for (int i = 0; i < side; ++i) {
    for (int j = 0; j < side; ++j) {
      const size_t before = stack.entries.size();
      for (int l = 0; l < side; ++l) {
        const int left = a[i * side + l];
        const int right = b[l * side + j];
        if (left >= 0 && right >= 0) stack.add(entry_of(sizes, left, right, c));
      }
      if (stack.entries.size() > before) ++c;
    }
  }
  return stack;
}

}  // namespace

Stack synthetic_stack(int m, int n, int k, Pattern pattern) {
  const StackEntry sizes{m, n, k, 0, 0, 0};
  if (pattern == Pattern::kScattered) return scattered(sizes);
  if (pattern == Pattern::kSparse) return matrix_product(sizes, 110, 0.15);
  Stack stack = matrix_product(sizes, 36, 0.8);
  if (pattern == Pattern::kShort)
    stack.entries.resize(std::min(stack.entries.size(), kShortLength));
  return stack;
}

}  // namespace smmforge
