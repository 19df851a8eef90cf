// The C entry points that read and write Matrix Market files.
#include "generator/smm/family.hpp"
#include "runtime/api/matrix_call.hpp"
#include "runtime/ops/matrix/market.hpp"

namespace smmforge {
namespace {

std::filesystem::path file_named(const char* file) {
  if (required(file, "file") == '\0') refuse("file is an empty name");
  return file;
}

ops::MarketOptions market_options(const smmforge_read_options& given) {
  ops::MarketOptions made{.block_size =
                              within(given.block_size, 0, smm::kLargestSide, "block_size")};
  if (given.sets_type != 0) made.type = checked_type(given.type);
  if (given.row_sizes != nullptr)
    made.row_sizes = ops::checked_sizes(given.row_sizes, given.rows, "row_sizes");
  if (given.col_sizes != nullptr)
    made.col_sizes = ops::checked_sizes(given.col_sizes, given.cols, "col_sizes");
  return made;
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_matrix_read(smmforge_context* context, const char* file,
                                     const smmforge_read_options* options, void* stream,
                                     smmforge_matrix** matrix) {
  using namespace smmforge;
  return guarded([&] {
    required(matrix, "matrix") = nullptr;
    ops::Matrix made = ops::read_market(required(context, "context"), stream, file_named(file),
                                        market_options(read_options(options)));
    *matrix = new smmforge_matrix(*context, std::move(made));
  });
}

smmforge_status smmforge_matrix_write(const smmforge_matrix* matrix, const char* file) {
  using namespace smmforge;
  return MatrixCall::run("write", {matrix}, {}, [&](MatrixCall& call) {
    const ops::Matrix& value = value_of(matrix, "matrix");
    if (call.grid() == nullptr) return ops::write_market(value, file_named(file));
    const ops::Matrix on_first =
        call.grid()->collected(value, std::vector<int>(value.row_sizes().size(), 0));
    if (call.grid()->ranks().rank() == 0) ops::write_market(on_first, file_named(file));
  });
}
