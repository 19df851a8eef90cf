// The C entry points of the stack multiply.
#include <cstring>

#include "generator/smm/family.hpp"
#include "runtime/api/boundary.hpp"

namespace smmforge {
namespace {

smm::Shape checked_shape(const smmforge_product& product) {
  return {within(product.m, 0, smm::kLargestSide, "m"),
          within(product.n, 0, smm::kLargestSide, "n"),
          within(product.k, 0, smm::kLargestSide, "k"), checked_type(product.type),
          within(product.b_layout, 0, 1, "b_layout") == SMMFORGE_B_TRANSPOSED};
}

std::complex<double> alpha_of(const void* alpha, Type type) {
  if (alpha == nullptr) return 1;
  return with_type(type, [&](auto value) {
    std::memcpy(static_cast<void*>(&value), alpha, sizeof value);
    return std::complex<double>(value);
  });
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_multiply_stack(smmforge_context* context, const smmforge_product* product,
                                        const int32_t* stack, int64_t count, const void* a,
                                        const void* b, void* c, void* stream,
                                        smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    Backend& backend = *required(context, "context").backend;
    const auto given = read_struct(product, "product");
    const smm::Shape shape = checked_shape(given);
    const std::complex<double> alpha = alpha_of(given.alpha, shape.type);
    const smm::Arguments args{
        .stack = stack,
        .a = a,
        .b = b,
        .c = c,
        .alpha_re = alpha.real(),
        .alpha_im = alpha.imag(),
        .count = within(count, 0, kMostEntries, "count"),
        .stride = 3,
        .index_base = within(given.index_base, 0, 1, "index_base"),
        .mixed = 0,
        .m = shape.m,
        .n = shape.n,
        .k = shape.k,
        .transpose_limit = shape.b_transposed ? smm::kAlwaysTransposed : smm::kNeverTransposed};
    if (count == 0 || shape.flops() == 0) return report(source, Source::kGeneric);
    check_indices(stack, "stack");
    check_array(*context, a, shape.type, "a");
    check_array(*context, b, shape.type, "b");
    check_array(*context, c, shape.type, "c");
    report(source, backend.launch(shape.problem(), &args, stream));
  });
}

smmforge_status smmforge_prepare_stack(smmforge_context* context, const smmforge_product* product,
                                       void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    Backend& backend = *required(context, "context").backend;
    const smm::Shape shape = checked_shape(read_struct(product, "product"));
    report(source,
           shape.flops() == 0 ? Source::kGeneric : backend.prepare(shape.problem(), stream));
  });
}
