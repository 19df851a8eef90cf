#include "generator/core/network.hpp"

#include <algorithm>
#include <numeric>

namespace smmforge {
namespace {

template <size_t Units>
std::array<float, Units> hidden_layer(std::span<const float> inputs, const float* weights) {
  std::array<float, Units> sums{};
  for (const float input : inputs) {
    for (size_t unit = 0; unit < Units; ++unit) sums[unit] += input * weights[unit];
    weights += Units;
  }
  for (size_t unit = 0; unit < Units; ++unit)
    sums[unit] = std::max(0.0F, sums[unit] + weights[unit]);
  return sums;
}

}  // namespace

Network::Activity Network::run(std::span<const float> inputs) const {
  const auto first = hidden_layer<kFirst>(inputs, weights.data());
  const auto second = hidden_layer<kSecond>(first, &weights[second_at(inputs.size())]);
  return {first, second,
          std::inner_product(second.begin(), second.end(), &weights[last_at(inputs.size())], 0.0F)};
}

}  // namespace smmforge
