#include "tuning/readers/stack_file.hpp"

#include <map>

#include "generator/core/error.hpp"
#include "tuning/readers/lines.hpp"

namespace smmforge {
namespace {

int32_t block_offset(const Lines& lines, size_t index, char name, int64_t block, int64_t length) {
  const int64_t offset = lines.integer(index, text("the offset of {}", name), 1, INT32_MAX);
  if (offset - 1 + block > length) {
    lines.reject(text("offset out of range: {} elements of {} from {} pass its length of {}", block,
                      name, offset, length));
  }
  return static_cast<int32_t>(offset - 1);
}

// Threads may add to two C blocks at once, so these must be the same or disjoint.
class CBlocks {
 public:
  void add(const Lines& lines, const StackEntry& entry) {
    const auto [mine, fresh] = blocks_.try_emplace(entry.c, Seen{entry.m, entry.n, lines.number()});
    const auto clash = [&](const Seen& other) {
      lines.reject(text("this block of C partly overlaps the one on line {}", other.line));
    };
    if (mine->second.m != entry.m || mine->second.n != entry.n) clash(mine->second);
    if (!fresh) return;
    if (mine != blocks_.begin() && end_of(*std::prev(mine)) > entry.c) {
      clash(std::prev(mine)->second);
    }
    const auto next = std::next(mine);
    if (next != blocks_.end() && end_of(*mine) > next->first) clash(next->second);
  }

 private:
  struct Seen {
    int m;
    int n;
    int line;
  };

  static int64_t end_of(const std::pair<const int32_t, Seen>& block) {
    return block.first + int64_t{block.second.m} * block.second.n;
  }

  std::map<int32_t, Seen> blocks_;
};

}  // namespace

Stack read_stack_file(const std::filesystem::path& file) {
  Lines lines(file);
  if (!lines.next() || lines.words().size() != 7) {
    lines.reject("expected the header 'm n k entries a_len b_len c_len'");
  }
  const int header = lines.number();
  const auto side = [&](size_t index, std::string_view name) {
    return static_cast<int32_t>(lines.integer(index, name, 1, smm::kLargestSide));
  };
  const StackEntry sizes{side(0, "m"), side(1, "n"), side(2, "k"), 0, 0, 0};
  const int64_t count = lines.integer(3, "the number of entries", 1, kLongestStackFile);
  const int64_t a_length = lines.integer(4, "a_len", 1, INT32_MAX);
  const int64_t b_length = lines.integer(5, "b_len", 1, INT32_MAX);
  const int64_t c_length = lines.integer(6, "c_len", 1, INT32_MAX);

  Stack stack{file.stem().string()};
  CBlocks c_blocks;
  while (lines.next()) {
    if (std::ssize(stack.entries) == count) {
      lines.reject(text("more than the {} entries that the header announces", count));
    }
    if (lines.words().size() != 3) {
      lines.reject(
          text("expected the three offsets 'a b c', found {} values", lines.words().size()));
    }
    StackEntry entry = sizes;
    entry.a = block_offset(lines, 0, 'A', int64_t{entry.m} * entry.k, a_length);
    entry.b = block_offset(lines, 1, 'B', int64_t{entry.k} * entry.n, b_length);
    entry.c = block_offset(lines, 2, 'C', int64_t{entry.m} * entry.n, c_length);
    c_blocks.add(lines, entry);
    stack.add(entry);
  }
  if (std::ssize(stack.entries) < count) {
    lines.reject(text("the file ends after {} of the {} entries that line {} announces",
                      stack.entries.size(), count, header));
  }
  return stack;
}

}  // namespace smmforge
