#include "runtime/api/checks.hpp"

#include <algorithm>

#include "generator/core/error.hpp"

namespace smmforge {
namespace {

struct Written {
  int64_t offset;
  int rows;
  int cols;
  int entry;

  auto operator<=>(const Written&) const = default;
};

void check_disjoint(std::vector<Written> blocks, int base) {
  std::ranges::sort(blocks);
  const auto clash = std::ranges::adjacent_find(blocks, [](const Written& x, const Written& y) {
    const bool same = x.offset == y.offset && x.rows == y.rows && x.cols == y.cols;
    return !same && x.offset + int64_t{x.rows} * x.cols > y.offset;
  });
  if (clash == blocks.end()) return;
  refuse("the blocks of c in entries {} and {} overlap, but are not the same",
         clash[0].entry + base, clash[1].entry + base);
}

}  // namespace

void check_entries(const smmforge_context& context, const smm::Arguments& args,
                   const int* host_stack, const Lengths& lengths, Stream stream) {
  std::vector<int> copy(host_stack == nullptr ? size_t{1} * args.count * args.stride : 0);
  if (host_stack == nullptr) {
    context.backend->download(copy.data(), args.stack, copy.size() * sizeof(int), stream);
    host_stack = copy.data();
  }
  std::vector<Written> written;
  for (int entry = 0; entry < args.count; ++entry) {
    const int* fields = host_stack + int64_t{entry} * args.stride;
    const auto [m, n, k] = args.mixed != 0 ? std::array{fields[0], fields[1], fields[2]}
                                           : std::array{args.m, args.n, args.k};
    if (std::min({m, n, k}) == 0) continue;
    const int* offsets = args.mixed != 0 ? fields + 3 : fields;
    const Lengths elements{int64_t{m} * k, int64_t{k} * n, int64_t{m} * n};
    for (int i = 0; i < 3; ++i) {
      const int64_t first = int64_t{offsets[i]} - args.index_base;
      if (first >= 0 && first + elements[i] <= lengths[i]) continue;
      refuse("entry {} has a block of {} elements at offset {} of {}, {}", entry + args.index_base,
             elements[i], offsets[i], "abc"[i],
             first < 0 ? text("which starts at {}", args.index_base)
                       : text("which has {}", lengths[i]));
    }
    written.push_back({offsets[2], m, n, entry});
  }
  check_disjoint(std::move(written), args.index_base);
}

Lengths lengths_at(const smmforge_context& context, const smm::Arguments& args, Type type,
                   Stream stream) {
  const auto length = [&](const void* pointer) {
    return context.backend->bytes_from(pointer, stream) / size_of(type);
  };
  return {length(args.a), length(args.b), length(args.c)};
}

}  // namespace smmforge
