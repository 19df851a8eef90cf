#include "tuning/data/liquid.hpp"

#include <cmath>
#include <numeric>

#include "generator/cpu/thread_pool.hpp"
#include "tuning/data/product_recipe.hpp"

namespace smmforge {
namespace {

constexpr double kSpacing = 3.1;
constexpr double kJitter = 0.3;  // of the spacing, from end to end
constexpr double kReach = 11;
constexpr double kLeastWeight = 1e-7;

double centred_uniform(uint64_t seed, uint64_t n) {
  return static_cast<double>(random_at(seed, n) >> 11) * 0x1p-53 - 0.5;
}

double distance_between(int x, int y, int side) {
  double squares = 0;
  for (int axis = 0, stride = 1; axis < 3; ++axis, stride *= side) {
    const auto place = [&](int molecule) {
      return molecule / stride % side + kJitter * centred_uniform(axis + 1, molecule);
    };
    squares += std::pow(std::remainder(place(x) - place(y), side), 2);
  }
  return kSpacing * std::sqrt(squares);
}

}  // namespace

Liquid::Liquid(int side, const std::vector<int>& sizes, bool upper, bool shuffled) {
  const int each = static_cast<int>(sizes.size());
  const int molecules = side * side * side;
  pattern.row_sizes = pattern.col_sizes = repeated(sizes, size_t{1} * molecules * each);
  std::vector<int> sites(molecules);
  std::iota(sites.begin(), sites.end(), 0);
  if (shuffled) Random(1).shuffle(sites);
  std::vector<double> weights;
  for (int row = 0; row < pattern.rows(); ++row) {
    for (int other = 0; other < molecules; ++other) {
      const double distance = distance_between(sites[row / each], sites[other], side);
      for (int col = other * each; col < (other + 1) * each && distance < kReach; ++col) {
        if (upper && col < row) continue;
        pattern.columns.push_back(col);
        weights.push_back(std::pow(kLeastWeight, distance / kReach));
      }
    }
    pattern.starts.push_back(pattern.count());
  }
  pattern.pack();
  values.resize(pattern.length);
  workload_threads().run_over(
      pattern.count(), pattern.count() / 1e4, [&](int64_t begin, int64_t end) {
        for (int64_t at = begin; at < end; ++at) {
          const int64_t next = at + 1 < pattern.count() ? pattern.offsets[at + 1] : pattern.length;
          for (int64_t e = pattern.offsets[at]; e < next; ++e)
            values[e] = weights[at] * centred_uniform(0, e);
        }
      });
}

}  // namespace smmforge
