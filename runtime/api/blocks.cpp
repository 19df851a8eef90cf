// The C entry points of block transposes and norms.
#include <algorithm>
#include <map>

#include "generator/norms/family.hpp"
#include "generator/smm/family.hpp"
#include "generator/transpose/family.hpp"
#include "runtime/api/boundary.hpp"

namespace smmforge {
namespace {

Source transpose_shape(const smmforge_context& context, Type type, transpose::Arguments args,
                       bool specialise, Stream stream) {
  if (args.count == 0 || std::min(args.rows, args.cols) <= 1) return Source::kGeneric;
  check_indices(args.offsets, "offsets");
  check_array(context, args.data, type, "data");
  const size_t stage = transpose::stage_bytes(args.rows, args.cols, type);
  Buffer spill;
  if (context.on_gpu() && stage > kernel::transpose::kGenericStageBytes) {
    constexpr size_t kSpillBytes = 32 << 20;
    args.spills = static_cast<int>(std::clamp<size_t>(kSpillBytes / stage, 1, args.count));
    spill = context.backend->allocate(stage * args.spills, Life::kCall, stream);
    args.spill = spill.as();
  }
  const auto problem =
      specialise ? transpose::problem(args.rows, args.cols, type) : transpose::problem(0, 0, type);
  return context.run(problem, args, stream, 0);
}

Source sum_squares(const smmforge_context& context, Type type, const norms::Arguments& args,
                   Stream stream) {
  if (args.count == 0) return Source::kGeneric;
  check_indices(args.offsets, "offsets");
  check_indices(args.lengths, "lengths");
  check_indices(args.norms, "norms");
  check_array(context, args.data, type, "data");
  return context.run(norms::problem(type), args, stream, 0);
}

// Calls visit(rows, cols, offset) for each block, with an offset from 0, or -1 if it is absent.
template <class Visit>
void each_block(const smmforge_block_index& index, const Visit& visit) {
  const int base = within(index.index_base, 0, 1, "index_base");
  const int rows = within(index.rows, 0, kMostEntries, "rows");
  const int cols = within(index.cols, 0, kMostEntries, "cols");
  if (within(index.count, 0, kMostEntries, "count") == 0) return;
  check_indices(index.blocks, "blocks");
  check_indices(index.row_sizes, "row_sizes");
  check_indices(index.col_sizes, "col_sizes");
  for (const int32_t* block = index.blocks; block < index.blocks + 3 * index.count; block += 3) {
    if (block[2] < base) {
      visit(0, 0, -1);
      continue;
    }
    const int row = within(block[0], base, rows - 1 + base, "a block's row") - base;
    const int col = within(block[1], base, cols - 1 + base, "a block's column") - base;
    visit(within(index.row_sizes[row], 0, smm::kLargestSide, "a row size"),
          within(index.col_sizes[col], 0, smm::kLargestSide, "a column size"), block[2] - base);
  }
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_transpose_blocks(smmforge_context* context, int32_t type, int64_t m,
                                          int64_t n, const int32_t* offsets, int64_t count,
                                          void* data, void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const transpose::Arguments args{offsets,
                                    data,
                                    nullptr,
                                    0,
                                    within(count, 0, kMostEntries, "count"),
                                    within(m, 0, smm::kLargestSide, "m"),
                                    within(n, 0, smm::kLargestSide, "n")};
    report(source,
           transpose_shape(required(context, "context"), checked_type(type), args, true, stream));
  });
}

smmforge_status smmforge_block_norms(smmforge_context* context, int32_t type,
                                     const int32_t* offsets, const int32_t* lengths, int64_t count,
                                     const void* data, float* norms, void* stream,
                                     smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const norms::Arguments args{offsets, lengths, data, norms,
                                within(count, 0, kMostEntries, "count")};
    report(source, sum_squares(required(context, "context"), checked_type(type), args, stream));
  });
}

smmforge_status smmforge_transpose_matrix(smmforge_context* context,
                                          const smmforge_block_index* index, void* data,
                                          void* stream) {
  using namespace smmforge;
  return guarded([&] {
    // A shape with less work than this is not worth a compile.
    constexpr size_t kFewElements = 1 << 15;
    const auto given = read_struct(index, "index");
    const Type type = checked_type(given.type);
    std::map<std::pair<int, int>, std::vector<int32_t>> groups;
    each_block(given, [&](int rows, int cols, int offset) {
      if (offset >= 0) groups[{rows, cols}].push_back(offset);
    });
    std::vector<int32_t> grouped;
    for (const auto& [shape, offsets] : groups) {
      grouped.insert(grouped.end(), offsets.begin(), offsets.end());
    }
    const Buffer copy = required(context, "context").backend->copy_of(grouped, Life::kCall, stream);
    const int* next = copy.as<int>();
    for (const auto& [shape, offsets] : groups) {
      const auto [rows, cols] = shape;
      const auto count = static_cast<int>(offsets.size());
      transpose_shape(*context, type, {next, data, nullptr, 0, count, rows, cols},
                      offsets.size() * rows * cols > kFewElements, stream);
      next += count;
    }
  });
}

smmforge_status smmforge_matrix_norms(smmforge_context* context, const smmforge_block_index* index,
                                      const void* data, float* norms, void* stream) {
  using namespace smmforge;
  return guarded([&] {
    const auto given = read_struct(index, "index");
    std::vector<int32_t> offsets;
    std::vector<int32_t> lengths;
    each_block(given, [&](int rows, int cols, int offset) {
      offsets.push_back(std::max(offset, 0));
      lengths.push_back(rows * cols);
    });
    Backend& backend = *required(context, "context").backend;
    const Buffer offsets_copy = backend.copy_of(offsets, Life::kCall, stream);
    const Buffer lengths_copy = backend.copy_of(lengths, Life::kCall, stream);
    sum_squares(*context, checked_type(given.type),
                {offsets_copy.as<int>(), lengths_copy.as<int>(), data, norms,
                 static_cast<int>(given.count)},
                stream);
  });
}
