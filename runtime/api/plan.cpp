// The C entry points of planned block-sparse products.
#include "runtime/ops/product/plan.hpp"

#include "runtime/api/boundary.hpp"

struct smmforge_plan {
  smmforge::ops::PlannedProduct product;
  int index_base;
};

smmforge_status smmforge_plan_create(smmforge_context* context,
                                     const smmforge_plan_options* options,
                                     const smmforge_block_pattern* a,
                                     const smmforge_block_pattern* b,
                                     const smmforge_block_pattern* c, void* stream,
                                     smmforge_plan** plan) {
  using namespace smmforge;
  return guarded([&] {
    required(plan, "plan") = nullptr;
    required(context, "context");
    const auto given =
        options == nullptr ? smmforge_plan_options{} : read_struct(options, "options");
    const int base = within(given.index_base, 0, 1, "index_base");
    const ops::PlannedProduct::Options chosen{
        .type = checked_type(given.type),
        .route = static_cast<ops::RouteKind>(within(given.route, 0, SMMFORGE_ROUTE_DENSE, "route")),
        .filter = given.filter};
    const auto read = [&](const smmforge_block_pattern* pointer, const char* name) {
      const auto p = read_struct(pointer, name);
      return ops::HostPattern::checked({.rows = p.rows,
                                        .cols = p.cols,
                                        .row_sizes = p.row_sizes,
                                        .col_sizes = p.col_sizes,
                                        .row_starts = p.row_starts,
                                        .columns = p.columns,
                                        .offsets = p.offsets,
                                        .base = base},
                                       name);
    };
    const ops::HostPattern left = read(a, "a");
    const ops::HostPattern right = read(b, "b");
    const ops::HostPattern result = c == nullptr ? ops::HostPattern{} : read(c, "c");
    *plan = new smmforge_plan{
        {*context, left, right, c == nullptr ? nullptr : &result, chosen, stream}, base};
  });
}

void smmforge_plan_destroy(smmforge_plan* plan) { delete plan; }

smmforge_status smmforge_plan_describe(const smmforge_plan* plan, smmforge_plan_info* info) {
  using namespace smmforge;
  return guarded([&] {
    const ops::PlannedProduct& product = required(plan, "plan").product;
    const ops::product::Request& request = product.request();
    write_struct(info,
                 {.c_blocks = request.c->count,
                  .a_length = request.factors.a.stored->length,
                  .b_length = request.factors.b.stored->length,
                  .c_length = request.c->length,
                  .products = static_cast<int64_t>(request.work.products),
                  .flops = ops::product::flops_of(request.work, request.type),
                  .plan_bytes = static_cast<int64_t>(product.bytes()),
                  .workspace_bytes = static_cast<int64_t>(product.workspace_bytes()),
                  .route = static_cast<int64_t>(product.route())},
                 "info");
  });
}

smmforge_status smmforge_plan_result(smmforge_context* context, const smmforge_plan* plan,
                                     int32_t* row_starts, int32_t* columns, int32_t* offsets,
                                     void* stream) {
  using namespace smmforge;
  return guarded([&] {
    const ops::HostPattern c =
        required(plan, "plan").product.result(required(context, "context"), stream);
    const auto write = [&](int32_t* to, const auto& numbers) {
      if (to == nullptr) return;
      for (const int64_t number : numbers) *to++ = static_cast<int32_t>(number + plan->index_base);
    };
    write(row_starts, c.starts);
    write(columns, c.columns);
    write(offsets, c.offsets);
  });
}

smmforge_status smmforge_plan_run(smmforge_context* context, const smmforge_plan* plan,
                                  const void* alpha, const void* a, const void* b, const void* beta,
                                  void* c, void* workspace, void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const ops::PlannedProduct& product = required(plan, "plan").product;
    const Type type = product.request().type;
    report(source, product.run(required(context, "context"), scalar_at(alpha, type, 1), a, b,
                               scalar_at(beta, type, 0), c, workspace, stream));
  });
}
