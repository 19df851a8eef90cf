// The C entry points of planned block-sparse products.
#include "runtime/ops/product/plan.hpp"

#include <cmath>

#include "runtime/api/boundary.hpp"

struct smmforge_plan {
  uint64_t context;
  uint64_t place;
  smmforge::Type type;
  int index_base;
  int rows;
  int64_t a_length;
  int64_t b_length;
  smmforge::plan::Plan plan;
};

namespace smmforge {
namespace {

// Another context may have other kernels, which would not fit the plan's patches.
const smmforge_plan& usable(const smmforge_context* context, const smmforge_plan* plan,
                            Stream stream) {
  if (required(plan, "plan").context != required(context, "context").serial) {
    refuse("the plan was made with another context");
  }
  check_place(*context, plan->place, stream, "the plan");
  return *plan;
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_plan_create(smmforge_context* context,
                                     const smmforge_plan_options* options,
                                     const smmforge_block_pattern* a,
                                     const smmforge_block_pattern* b,
                                     const smmforge_block_pattern* c, void* stream,
                                     smmforge_plan** plan) {
  using namespace smmforge;
  using namespace smmforge::plan;
  return guarded([&] {
    required(plan, "plan") = nullptr;
    Backend& backend = *required(context, "context").backend;
    const auto given =
        options == nullptr ? smmforge_plan_options{} : read_struct(options, "options");
    const int base = within(given.index_base, 0, 1, "index_base");
    const auto route =
        static_cast<smmforge_route>(within(given.route, 0, SMMFORGE_ROUTE_STACKS, "route"));
    if (!std::isfinite(given.filter) || given.filter < 0) {
      refuse("filter is {}, but must be finite and not negative", given.filter);
    }
    const Request request{backend,
                          stream,
                          checked_type(given.type),
                          given.filter,
                          read_pattern(read_struct(a, "a"), base, "a"),
                          read_pattern(read_struct(b, "b"), base, "b")};
    check_fit(request.a, request.b);
    std::optional<BlockPattern> result;
    if (c != nullptr)
      check_result(request.a, request.b,
                   result.emplace(read_pattern(read_struct(c, "c"), base, "c")));
    if (backend.is_capturing(stream)) refuse("planning cannot be captured in a CUDA graph");
    auto made = std::make_unique<smmforge_plan>(
        smmforge_plan{context->serial, backend.place(stream), request.type, base, request.a.rows(),
                      request.a.length, request.b.length,
                      context->on_gpu() ? plan_on_gpu(request, result, route)
                                        : plan_on_cpu(request, std::move(result))});
    backend.download(nullptr, nullptr, 0, stream);  // so that it may run on any stream
    *plan = made.release();
  });
}

void smmforge_plan_destroy(smmforge_plan* plan) { delete plan; }

smmforge_status smmforge_plan_describe(const smmforge_plan* plan, smmforge_plan_info* info) {
  using namespace smmforge;
  return guarded([&] {
    const auto& [c, work, route] = required(plan, "plan").plan;
    write_struct(info,
                 {0, c.count, plan->a_length, plan->b_length, c.length,
                  static_cast<int64_t>(work.products), plan::flops_of(work, plan->type),
                  static_cast<int64_t>(c.kept.bytes() + route->kept.bytes()),
                  static_cast<int64_t>(route->workspace.bytes()), route->kind()},
                 "info");
  });
}

smmforge_status smmforge_plan_result(smmforge_context* context, const smmforge_plan* plan,
                                     int32_t* row_starts, int32_t* columns, int32_t* offsets,
                                     void* stream) {
  using namespace smmforge;
  return guarded([&] {
    const plan::Result& c = usable(context, plan, stream).plan.c;
    const auto read = [&](int32_t* to, const int* from, size_t count) {
      if (to == nullptr) return;
      context->backend->download(to, from, count * sizeof(int), stream);
      for (int32_t& value : std::span(to, count)) value += plan->index_base;
    };
    read(row_starts, c.starts, plan->rows + 1);
    read(columns, c.keys, c.count);
    read(offsets, c.offsets, c.count);
  });
}

smmforge_status smmforge_plan_run(smmforge_context* context, const smmforge_plan* plan,
                                  const void* alpha, const void* a, const void* b, const void* beta,
                                  void* c, void* workspace, void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const plan::Route& route = *usable(context, plan, stream).plan.route;
    const auto checked = [&](const void* values, int64_t length, const char* name) {
      if (length > 0) check_array(*context, values, plan->type, name);
      return Span{values, length * size_of(plan->type), name};
    };
    const Span result = checked(c, plan->plan.c.length, "c");
    check_apart(checked(a, plan->a_length, "a"), result);
    check_apart(checked(b, plan->b_length, "b"), result);
    if (workspace != nullptr) check_array(*context, workspace, Type::kC128, "workspace");
    if (result.bytes == 0) return report(source, Source::kGeneric);
    Buffer pooled;
    if (workspace == nullptr && route.workspace.bytes() > 0) {
      pooled = context->backend->allocate(route.workspace.bytes(), Life::kCall, stream);
      workspace = pooled.as();
    }
    const auto x = scalar_at(alpha, plan->type, 1);
    const auto y = scalar_at(beta, plan->type, 0);
    report(source, route.run({*context,
                              stream,
                              a,
                              b,
                              c,
                              {x.real(), x.imag(), y.real(), y.imag()},
                              static_cast<char*>(workspace)}));
  });
}
