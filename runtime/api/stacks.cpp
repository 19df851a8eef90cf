// The C entry points of the stack multiply.
#include "runtime/api/boundary.hpp"
#include "runtime/ops/stacks/multiply.hpp"

namespace smmforge {
namespace {

ops::UniformStack stack_of(const smmforge_product& product, const int32_t* entries, int64_t count) {
  return {.type = checked_type(product.type),
          .m = product.m,
          .n = product.n,
          .k = product.k,
          .b_transposed = within(product.b_layout, 0, 1, "b_layout") == SMMFORGE_B_TRANSPOSED,
          .index_base = product.index_base,
          .entries = entries,
          .count = count};
}

ops::MixedStack stack_of(const smmforge_mixed& mixed, const int32_t* tasks, int64_t count) {
  return {.type = checked_type(mixed.type),
          .stride = mixed.stride == 0 ? ops::kTaskInts : mixed.stride,
          .transpose_limit = mixed.transpose_limit,
          .index_base = mixed.index_base,
          .tasks = tasks,
          .device_tasks = mixed.device_tasks,
          .count = count};
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_multiply_stack(smmforge_context* context, const smmforge_product* product,
                                        const int32_t* stack, int64_t count, const void* a,
                                        const void* b, void* c, void* stream,
                                        smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const auto given = read_struct(product, "product");
    const auto uniform = stack_of(given, stack, count);
    const ops::StackOperands operands{a, b, c, scalar_at(given.alpha, uniform.type, 1)};
    report(source, ops::multiply_stack(required(context, "context"), uniform, operands, stream));
  });
}

smmforge_status smmforge_prepare_stack(smmforge_context* context, const smmforge_product* product,
                                       void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const auto uniform = stack_of(read_struct(product, "product"), nullptr, 0);
    report(source, ops::prepare_stack(required(context, "context"), uniform, stream));
  });
}

smmforge_status smmforge_multiply_mixed(smmforge_context* context, const smmforge_mixed* mixed,
                                        const int32_t* tasks, int64_t count, const void* a,
                                        const void* b, void* c, void* stream,
                                        smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const auto given = read_struct(mixed, "mixed");
    const auto stack = stack_of(given, tasks, count);
    const ops::StackOperands operands{a, b, c, scalar_at(given.alpha, stack.type, 1)};
    report(source, ops::multiply_stack(required(context, "context"), stack, operands, stream));
  });
}

smmforge_status smmforge_check_stack(smmforge_context* context, const smmforge_product* product,
                                     const int32_t* stack, int64_t count, int64_t a_length,
                                     int64_t b_length, int64_t c_length, void* stream) {
  using namespace smmforge;
  return guarded([&] {
    ops::check_stack(required(context, "context"),
                     stack_of(read_struct(product, "product"), stack, count),
                     {a_length, b_length, c_length}, stream);
  });
}

smmforge_status smmforge_check_mixed(smmforge_context* context, const smmforge_mixed* mixed,
                                     const int32_t* tasks, int64_t count, int64_t a_length,
                                     int64_t b_length, int64_t c_length) {
  using namespace smmforge;
  return guarded([&] {
    ops::check_stack(required(context, "context"),
                     stack_of(read_struct(mixed, "mixed"), tasks, count),
                     {a_length, b_length, c_length});
  });
}
