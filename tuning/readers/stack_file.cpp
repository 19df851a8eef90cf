#include "tuning/readers/stack_file.hpp"

#include "generator/core/error.hpp"
#include "tuning/readers/entries.hpp"

namespace smmforge {

Stack read_stack_file(const std::filesystem::path& file) {
  Lines lines(file);
  if (!lines.next() || lines.words().size() != 7) {
    lines.reject("expected the header 'm n k entries a_len b_len c_len'");
  }
  const StackEntry sizes{lines.side(0, "m"), lines.side(1, "n"), lines.side(2, "k"), 0, 0, 0};
  const int64_t count = lines.integer(3, "the number of entries", 1, kLongestStackFile);
  const std::array lengths{lines.integer(4, "a_len", 1, INT32_MAX),
                           lines.integer(5, "b_len", 1, INT32_MAX),
                           lines.integer(6, "c_len", 1, INT32_MAX)};
  Stack stack{file.stem().string()};
  read_entries(lines, count, sizes, lengths, stack);
  if (lines.next()) lines.reject(text("more than the {} entries that the header announces", count));
  return stack;
}

}  // namespace smmforge
