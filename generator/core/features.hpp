// What a cost model is told of a variant: named numbers, always the same ones for a family on one
// kind of device.
#pragma once

#include <array>
#include <span>
#include <string_view>

namespace smmforge {

class Features {
 public:
  static constexpr size_t kMost = 96;

  void add(std::string_view name, double value) {
    names_.at(count_) = name;
    values_[count_++] = static_cast<float>(value);
  }

  void clear() { count_ = 0; }
  std::span<const std::string_view> names() const { return {names_.data(), count_}; }
  std::span<const float> values() const { return {values_.data(), count_}; }

 private:
  std::array<std::string_view, kMost> names_{};
  std::array<float, kMost> values_{};
  size_t count_ = 0;
};

}  // namespace smmforge
