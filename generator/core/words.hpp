// Cutting text into words and numbers.
#pragma once

#include <strings.h>

#include <charconv>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace smmforge {

// The non-empty pieces between any of the separators.
inline std::vector<std::string_view> split(std::string_view line,
                                           std::string_view separators = " \t\r") {
  std::vector<std::string_view> words;
  for (size_t end = 0;;) {
    const size_t begin = line.find_first_not_of(separators, end);
    if (begin == std::string_view::npos) return words;
    end = line.find_first_of(separators, begin);
    words.push_back(line.substr(begin, end - begin));
  }
}

// Nothing unless the whole word is a number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view word) {
  Number value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc{} || end != word.data() + word.size()) return std::nullopt;
  return value;
}

// Ignores letter case.
inline bool same_word(std::string_view x, std::string_view y) {
  return x.size() == y.size() && strncasecmp(x.data(), y.data(), x.size()) == 0;
}

inline std::optional<int> index_of(std::string_view word, std::span<const std::string_view> words) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (same_word(word, words[i])) return static_cast<int>(i);
  }
  return std::nullopt;
}

}  // namespace smmforge
