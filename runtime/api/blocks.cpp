// The C entry points of block transposes and norms.
#include "runtime/api/boundary.hpp"
#include "runtime/ops/stacks/operands.hpp"

namespace smmforge {
namespace {

ops::IndexedBlocks blocks_of(const smmforge_block_index* index) {
  const auto given = read_struct(index, "index");
  return {.type = checked_type(given.type),
          .index_base = given.index_base,
          .rows = given.rows,
          .cols = given.cols,
          .count = given.count,
          .row_sizes = given.row_sizes,
          .col_sizes = given.col_sizes,
          .blocks = given.blocks};
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_transpose_blocks(smmforge_context* context, int32_t type, int64_t m,
                                          int64_t n, const int32_t* offsets, int64_t count,
                                          void* data, void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const ops::EqualBlocks blocks{
        .type = checked_type(type), .m = m, .n = n, .offsets = offsets, .count = count};
    report(source, ops::transpose_blocks(required(context, "context"), blocks, data, stream));
  });
}

smmforge_status smmforge_block_norms(smmforge_context* context, int32_t type,
                                     const int32_t* offsets, const int32_t* lengths, int64_t count,
                                     const void* data, float* norms, void* stream,
                                     smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const ops::BlockRanges blocks{
        .type = checked_type(type), .offsets = offsets, .lengths = lengths, .count = count};
    report(source, ops::squared_norms(required(context, "context"), blocks, data, norms, stream));
  });
}

smmforge_status smmforge_transpose_matrix(smmforge_context* context,
                                          const smmforge_block_index* index, void* data,
                                          void* stream) {
  using namespace smmforge;
  return guarded(
      [&] { ops::transpose_blocks(required(context, "context"), blocks_of(index), data, stream); });
}

smmforge_status smmforge_matrix_norms(smmforge_context* context, const smmforge_block_index* index,
                                      const void* data, float* norms, void* stream) {
  using namespace smmforge;
  return guarded([&] {
    ops::squared_norms(required(context, "context"), blocks_of(index), data, norms, stream);
  });
}
