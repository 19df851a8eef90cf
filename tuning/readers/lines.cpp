#include "tuning/readers/lines.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/cache/files.hpp"

namespace smmforge {

Lines::Lines(const std::filesystem::path& file)
    : name_(file.string()), bytes_(read_file(file, kLargestTextFile)), rest_(bytes_) {
  if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  if (rest_.find('\0') != std::string_view::npos) {
    reject_at(1, "this is not plain text; if it is UTF-16, save it as UTF-8");
  }
}

bool Lines::next() {
  while (!rest_.empty()) {
    const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(line.size());
    rest_.remove_prefix(std::min<size_t>(rest_.size(), rest_.starts_with("\r\n") ? 2 : 1));
    ++number_;
    words_ = split(line);
    if (!words_.empty() && !words_[0].starts_with('#')) return true;
  }
  return false;
}

int64_t Lines::integer(size_t index, std::string_view what, int64_t least, int64_t most) const {
  const auto value = parse_number<int64_t>(words_.at(index));
  if (!value || *value < least || *value > most) {
    reject(text("{} is '{}', but must be a whole number from {} to {}", what,
                words_[index].substr(0, 40), least, most));
  }
  return *value;
}

void Lines::reject_at(int line, const std::string& cause) const {
  refuse("{}:{}: {}", name_, std::max(line, 1), cause);
}

}  // namespace smmforge
