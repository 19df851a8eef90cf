// The names of a user's kernel's sizes, and the values of its tunables.
#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>

#include "generator/core/family.hpp"

namespace smmforge::user {

// This counts the illegal configurations too.
inline constexpr int64_t kMostConfigurations = 1 << 20;

class Space {
 public:
  // Takes text such as "WIDTH HEIGHT" and "THREADS=128,64,256 REAL=float,double", and refuses what
  // is malformed or too large. If a tunable has a value that is no integer, all its values are
  // words, which a configuration holds by their positions.
  Space(std::string_view sizes, std::string_view tunables);
  Space(const Space&) = delete;

  std::span<const Field> sizes() const { return sizes_; }
  const std::vector<Tunable>& tunables() const { return tunables_; }

  std::string spelt_sizes() const;
  std::string spelt_tunables() const;

  // Configurations are numbered from 0, which has the first values. The last tunable runs fastest.
  int count() const { return count_; }
  Config at(int number) const;
  std::optional<int> number_of(const Config& config) const;

 private:
  std::string_view new_name(std::string_view name);
  void add_tunable(std::string_view words);

  std::deque<std::string> words_;  // The fields refer to these two.
  std::deque<std::vector<std::string_view>> labels_;
  std::vector<Field> sizes_;
  std::vector<Tunable> tunables_;
  std::vector<std::unordered_map<int, int>> positions_;
  int count_ = 1;
};

}  // namespace smmforge::user
