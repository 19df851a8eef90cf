// A text file as numbered lines of words, for readers that refuse with file and line.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace smmforge {

inline constexpr size_t kLargestTextFile = size_t{256} << 20;

// Takes any line ending, a UTF-8 byte order mark, tabs and blank lines.
class Lines {
 public:
  explicit Lines(const std::filesystem::path& file, size_t limit = kLargestTextFile);
  Lines(const Lines&) = delete;

  // Moves to the next line that is not blank and does not start with `#`. False at the end.
  bool next();

  const std::vector<std::string_view>& words() const { return words_; }
  std::string_view line() const { return line_; }
  size_t bytes_left() const { return rest_.size(); }
  int number() const { return number_; }

  // Whether the file stops right after this line's last word, which may therefore be cut.
  bool ends_abruptly() const { return ends_file(words_.back()); }

  // The word at `index`, which must be a whole number from `least` to `most`. This and the next
  // three warn of a number that may be cut.
  int64_t integer(size_t index, std::string_view what, int64_t least, int64_t most) const;

  double real(size_t index, std::string_view what) const;   // also as Fortran writes it
  int side(size_t index, std::string_view what) const;      // of a block
  double count(size_t index, std::string_view what) const;  // finite, and not negative

  // Whether the first word is this one, in any letter case.
  bool starts_with(std::string_view word) const;

  [[noreturn]] void reject(const std::string& cause) const { reject_at(number_, cause); }
  [[noreturn]] void reject_at(int line, const std::string& cause) const;
  void warn_at(int line, const std::string& cause) const;

 private:
  bool ends_file(std::string_view word) const {
    return word.data() + word.size() == bytes_.data() + bytes_.size();
  }
  std::string_view digits(size_t index) const;

  std::string name_;
  std::string bytes_;
  std::string_view rest_;
  std::string_view line_;
  std::vector<std::string_view> words_;
  int number_ = 0;
};

}  // namespace smmforge
