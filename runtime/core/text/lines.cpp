#include "runtime/core/text/lines.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "generator/smm/family.hpp"
#include "runtime/core/cache/files.hpp"

namespace smmforge {

Lines::Lines(const std::filesystem::path& file, size_t limit)
    : name_(file.string()), bytes_(read_file(file, limit)), rest_(bytes_) {
  if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  if (rest_.substr(0, 4).find('\0') != std::string_view::npos) {
    reject_at(1, "this is not plain text; decompress it, or save it as UTF-8");
  }
}

bool Lines::next() {
  while (!rest_.empty()) {
    line_ = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(line_.size());
    rest_.remove_prefix(std::min<size_t>(rest_.size(), rest_.starts_with("\r\n") ? 2 : 1));
    ++number_;
    words_ = split(line_);
    if (!words_.empty() && !words_[0].starts_with('#')) return true;
  }
  return false;
}

std::string_view Lines::digits(size_t index) const {
  const std::string_view word = words_.at(index);
  if (ends_file(word)) {
    warn_at(number_, text("no line end follows '{}'; if the file was cut off, that number is wrong",
                          word.substr(0, 40)));
  }
  return word;
}

int64_t Lines::integer(size_t index, std::string_view what, int64_t least, int64_t most) const {
  const auto value = parse_number<int64_t>(digits(index));
  if (!value || *value < least || *value > most) {
    reject(text("{} is '{}', but must be a whole number from {} to {}", what,
                words_[index].substr(0, 40), least, most));
  }
  return *value;
}

double Lines::real(size_t index, std::string_view what) const {
  const std::string_view word = digits(index);
  if (const auto plain = parse_number<double>(word)) return *plain;
  // A plus sign, D or Q for the exponent, or no letter before an exponent of three digits.
  std::string mended(word.substr(word.starts_with('+') && !word.starts_with("+-") ? 1 : 0));
  const size_t mark = mended.find_first_of("dDqQeE+-", 1);
  if (mark != std::string::npos) mended.replace(mark, std::isalpha(mended[mark]) != 0 ? 1 : 0, "e");
  const auto value = parse_number<double>(mended);
  if (!value)
    reject(text("{} is '{}', which is no number that fits a double", what, word.substr(0, 40)));
  return *value;
}

int Lines::side(size_t index, std::string_view what) const {
  return static_cast<int>(integer(index, what, 1, smm::kLargestSide));
}

double Lines::count(size_t index, std::string_view what) const {
  const double value = parse_number<double>(digits(index)).value_or(-1);
  if (!(value >= 0 && value < 1e30))
    reject(text("{} is '{}', which is no count", what, words_[index].substr(0, 40)));
  return value;
}

bool Lines::starts_with(std::string_view word) const { return same_word(words_.at(0), word); }

void Lines::reject_at(int line, const std::string& cause) const {
  // The cause quotes the file, whose NUL would end the message.
  std::string shown = cause;
  std::ranges::replace_if(
      shown, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  refuse("{}:{}: {}", name_, std::max(line, 1), shown);
}

void Lines::warn_at(int line, const std::string& cause) const {
  const std::string message = text("warning: {}:{}: {}", name_, line, cause);
  warn_once(message, message);
}

}  // namespace smmforge
