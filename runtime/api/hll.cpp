// The C entry points of hacked-ELLPACK matrices.
#include "runtime/api/boundary.hpp"
#include "runtime/ops/hll/matrix.hpp"

struct smmforge_hll : smmforge::ops::HllMatrix {
  using HllMatrix::HllMatrix;
};

smmforge_status smmforge_hll_create(smmforge_context* context, const smmforge_coo* coo,
                                    void* stream, smmforge_hll** hll) {
  using namespace smmforge;
  return guarded([&] {
    required(hll, "hll") = nullptr;
    const auto given = read_struct(coo, "coo");
    const int duplicates = within(given.duplicates, 0, SMMFORGE_DUPLICATES_ERROR, "duplicates");
    const ops::CooEntries entries{.type = checked_type(given.type),
                                  .index_base = given.index_base,
                                  .rows = given.rows,
                                  .cols = given.cols,
                                  .count = given.count,
                                  .row_indices = given.row_indices,
                                  .col_indices = given.col_indices,
                                  .values = given.values,
                                  .on_host = given.on_host != 0,
                                  .duplicates = static_cast<ops::Duplicates>(duplicates),
                                  .hack_size = given.hack_size == 0 ? 32 : given.hack_size};
    *hll = new smmforge_hll(required(context, "context"), entries, stream);
  });
}

void smmforge_hll_destroy(smmforge_hll* hll) { delete hll; }

smmforge_status smmforge_hll_refresh(smmforge_context* context, smmforge_hll* hll,
                                     const void* values, int32_t on_host, void* stream) {
  using namespace smmforge;
  return guarded([&] {
    required(hll, "hll").refresh(required(context, "context"), values, on_host != 0, stream);
  });
}

smmforge_status smmforge_hll_sizes(const smmforge_hll* hll, int64_t* entries, int64_t* hacks,
                                   int64_t* slots) {
  using namespace smmforge;
  return guarded([&] {
    const ops::HllMatrix& matrix = required(hll, "hll");
    if (entries != nullptr) *entries = matrix.entries();
    if (hacks != nullptr) *hacks = matrix.hacks();
    if (slots != nullptr) *slots = matrix.slots();
  });
}

smmforge_status smmforge_hll_read(smmforge_context* context, const smmforge_hll* hll,
                                  const smmforge_hll_arrays* arrays, void* stream) {
  using namespace smmforge;
  return guarded([&] {
    const auto given = read_struct(arrays, "arrays");
    const ops::HllArrays to{.row_lengths = given.row_lengths,
                            .row_starts = given.row_starts,
                            .hack_offsets = given.hack_offsets,
                            .diagonals = given.diagonals,
                            .columns = given.columns,
                            .values = given.values};
    required(hll, "hll").read(required(context, "context"), to, stream);
  });
}

smmforge_status smmforge_hll_multiply(smmforge_context* context, const smmforge_hll* hll,
                                      const void* alpha, const void* x, const void* beta, void* y,
                                      void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const Type type = required(hll, "hll").type();
    report(source, hll->multiply(required(context, "context"), scalar_at(alpha, type, 1), x,
                                 scalar_at(beta, type, 0), y, stream));
  });
}

smmforge_status smmforge_hll_multiply_columns(smmforge_context* context, const smmforge_hll* hll,
                                              const smmforge_columns* columns, const void* alpha,
                                              const void* x, const void* beta, void* y,
                                              void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const Type type = required(hll, "hll").type();
    const auto given = read_struct(columns, "columns");
    const ops::DenseColumns dense{.count = given.count,
                                  .x = {given.x_strides[0], given.x_strides[1]},
                                  .y = {given.y_strides[0], given.y_strides[1]}};
    report(source, hll->multiply(required(context, "context"), scalar_at(alpha, type, 1), x,
                                 scalar_at(beta, type, 0), y, stream, dense));
  });
}
