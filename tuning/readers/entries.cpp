#include "tuning/readers/entries.hpp"

#include <map>

#include "generator/core/error.hpp"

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

void read_entries(Lines& lines, int64_t count, StackEntry sizes, std::array<int64_t, 3> lengths,
                  Stack& stack) {
  const int header = lines.number();
  const size_t first = sizes.m == 0 ? 3 : 0;
  CBlocks c_blocks;
  for (int64_t i = 0; i < count; ++i) {
    if (!lines.next()) {
      lines.reject(text("the file ends after {} of the {} entries that line {} announces", i, count,
                        header));
    }
    if (lines.words().size() != first + 3) {
      lines.reject(text("expected '{}a b c', found {} values", first > 0 ? "m n k " : "",
                        lines.words().size()));
    }
    StackEntry entry = sizes;
    if (first > 0) entry = {lines.side(0, "m"), lines.side(1, "n"), lines.side(2, "k"), 0, 0, 0};
    entry.a = block_offset(lines, first, 'A', int64_t{entry.m} * entry.k, lengths[0]);
    entry.b = block_offset(lines, first + 1, 'B', int64_t{entry.k} * entry.n, lengths[1]);
    entry.c = block_offset(lines, first + 2, 'C', int64_t{entry.m} * entry.n, lengths[2]);
    c_blocks.add(lines, entry);
    stack.add(entry);
  }
}

}  // namespace smmforge
