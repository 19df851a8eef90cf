#include "runtime/ops/stacks/checks.hpp"

#include <algorithm>

#include "generator/core/error.hpp"

namespace smmforge::ops {
namespace {

// A block of an entry, by its addresses.
struct EntryBlock {
  int64_t start;
  int64_t end;
  int rows;
  int entry;

  auto operator<=>(const EntryBlock&) const = default;
};

void check_written_apart(const std::vector<EntryBlock>& sorted) {
  const auto clash =
      std::ranges::adjacent_find(sorted, [](const EntryBlock& x, const EntryBlock& y) {
        const bool same = x.start == y.start && x.end == y.end && x.rows == y.rows;
        return !same && x.end > y.start;
      });
  if (clash == sorted.end()) return;
  refuse("the blocks of c in entries {} and {} overlap, but are not the same", clash[0].entry,
         clash[1].entry);
}

void check_not_written(const std::vector<EntryBlock>& read, char operand,
                       const std::vector<EntryBlock>& written) {
  for (const EntryBlock& block : read) {
    const auto next = std::ranges::upper_bound(written, block.start, {}, &EntryBlock::end);
    if (next == written.end() || next->start >= block.end) continue;
    refuse("the block of c in entry {} overlaps the block of {} in entry {}", next->entry, operand,
           block.entry);
  }
}

}  // namespace

std::vector<int> entries_on_host(const Context& context, const smm::Arguments& args,
                                 const int* on_host, int count, Stream stream) {
  const size_t ints = size_t{1} * count * args.stride;
  // The last task of a caller's array may lack the padding.
  const size_t given = args.mixed != 0 ? ints - args.stride + 6 : ints;
  std::vector<int> copy(ints);
  if (on_host != nullptr) std::copy_n(on_host, given, copy.begin());
  if (on_host == nullptr)
    context.backend->download(copy.data(), args.stack, given * sizeof(int), stream);
  return copy;
}

void check_entries(const Context& context, Type type, const smm::Arguments& args,
                   const int* on_host, const BufferLengths& lengths, Stream stream) {
  const std::vector<int> stack = entries_on_host(context, args, on_host, args.count, stream);
  const std::array<const void*, 3> buffers{args.a, args.b, args.c};
  std::array<std::vector<EntryBlock>, 3> blocks;
  for (int entry = 0; entry < args.count; ++entry) {
    const int* fields = stack.data() + int64_t{entry} * args.stride;
    const auto [m, n, k] = args.mixed != 0 ? std::array{fields[0], fields[1], fields[2]}
                                           : std::array{args.m, args.n, args.k};
    if (std::min({m, n, k}) == 0) continue;
    const int* offsets = args.mixed != 0 ? fields + 3 : fields;
    const BufferLengths elements{int64_t{m} * k, int64_t{k} * n, int64_t{m} * n};
    for (int i = 0; i < 3; ++i) {
      const int64_t first = int64_t{offsets[i]} - args.index_base;
      if (first < 0 || first + elements[i] > lengths[i]) {
        refuse("entry {} has a block of {} elements at offset {} of {}, {}",
               entry + args.index_base, elements[i], offsets[i], "abc"[i],
               first < 0 ? text("which starts at {}", args.index_base)
                         : text("which has {}", lengths[i]));
      }
      const int64_t start = reinterpret_cast<intptr_t>(buffers[i]) + first * size_of(type);
      blocks[i].push_back({start, start + elements[i] * size_of(type), m, entry + args.index_base});
    }
  }
  std::ranges::sort(blocks[2]);
  check_written_apart(blocks[2]);
  if (args.c == nullptr) return;
  check_not_written(blocks[0], 'a', blocks[2]);
  check_not_written(blocks[1], 'b', blocks[2]);
}

BufferLengths lengths_at(const Context& context, const smm::Arguments& args, Type type,
                         Stream stream) {
  const auto length = [&](const void* pointer) {
    return context.backend->bytes_from(pointer, stream) / size_of(type);
  };
  return {length(args.a), length(args.b), length(args.c)};
}

}  // namespace smmforge::ops
