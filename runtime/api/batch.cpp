// The C entry point of batches of dense products.
#include "runtime/ops/batch/batch.hpp"

#include "runtime/api/boundary.hpp"

smmforge_status smmforge_multiply_batch(smmforge_context* context, const smmforge_batch* batch,
                                        const void* a, const void* b, void* c, void* stream,
                                        smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const auto given = read_struct(batch, "batch");
    const auto strides = [](const int64_t(&s)[3]) { return batch::Strides{s[0], s[1], s[2]}; };
    const ops::Batch products{
        .type = static_cast<Type>(within(given.type, 0, SMMFORGE_C128, "type")),
        .count = given.count,
        .m = given.m,
        .n = given.n,
        .k = given.k,
        .a = strides(given.a_strides),
        .b = strides(given.b_strides),
        .c = strides(given.c_strides)};
    report(source, ops::multiply_batch(required(context, "context"), products, a, b, c, stream));
  });
}
