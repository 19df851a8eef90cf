// A perceptron with two hidden layers of rectified units, which reads a cost model's features.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace smmforge {

struct Network {
  static constexpr size_t kFirst = 48;
  static constexpr size_t kSecond = 24;

  struct Activity {
    std::array<float, kFirst> first;
    std::array<float, kSecond> second;
    float cost;
  };

  // Close to the logarithm, since times are products and ratios of features, but finite at 0.
  static float input_for(float feature) { return std::asinh(8 * feature); }

  // Where the layers start in `weights`. Each has a row for each of its inputs, and a hidden one
  // then a row of biases.
  static constexpr size_t second_at(size_t inputs) { return (inputs + 1) * kFirst; }
  static constexpr size_t last_at(size_t inputs) {
    return second_at(inputs) + (kFirst + 1) * kSecond;
  }
  static constexpr size_t size_for(size_t inputs) { return last_at(inputs) + kSecond; }

  Activity run(std::span<const float> inputs) const;

  std::vector<float> weights;
};

}  // namespace smmforge
