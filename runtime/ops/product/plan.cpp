#include "runtime/ops/product/plan.hpp"

#include "runtime/ops/product/choice.hpp"
#include "runtime/ops/product/routes.hpp"
#include "runtime/ops/product/symbolic.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops {

PlannedProduct::PlannedProduct(const Context& context, const HostPattern& a, const HostPattern& b,
                               const HostPattern* c, const Options& options, Stream stream)
    : context_(context.serial), place_(context.backend->place(stream)), filter_{options.filter} {
  using namespace product;
  check_threshold(options.filter);
  if (context.backend->is_capturing(stream)) refuse("planning cannot be captured in a CUDA graph");
  const Queue queue{&context, context.backend->own_stream(stream), Lifetime::kOwnStream};
  start_compiling_common_kernels(queue, options.type);
  const auto placed = [&](const HostPattern& host, const char* name) {
    check_length(static_cast<double>(host.length), name);
    return placed_pattern(queue, host);
  };
  const SharedPattern left = placed(a, "a");
  const Factors factors(queue, {left}, {a == b ? left : placed(b, "b")});
  const SharedPattern kept = c == nullptr ? nullptr : placed(*c, "c");
  if (c != nullptr) {
    check_result(factors, *kept);
    check_disjoint(*c, "c");
  }
  SymbolicProduct symbolic(queue, factors, Symmetry::kGeneral, kept, nullptr, nullptr, INT32_MAX);
  const Work work = symbolic.work();
  check_length(static_cast<double>(symbolic.elements()), "c");
  route_ = choose_route({.queue = queue,
                         .type = options.type,
                         .factors = factors,
                         .c = std::move(symbolic).result(),
                         .work = work,
                         .filtered = options.filter > 0,
                         .reused = true},
                        options.route);
  workspace_ = route_->workspace;
  for (int i = 0; i < 2 && options.filter > 0; ++i) {
    const size_t bytes = (i == 0 ? a : b).count() * sizeof(double);
    norms_.at(i) = workspace_.take(bytes);
    weights_.at(i) = workspace_.take(bytes);
  }
  usage_ = context.backend->track_usage(route_, stream);
  queue.wait();
  context.backend->synchronize(stream);
}

// Another context may have other kernels, which would not fit the plan's patches.
Queue PlannedProduct::queue_for(const Context& context, Stream stream) const {
  if (context.serial != context_) refuse("the plan was made with another context");
  check_place(context, place_, stream, "the plan");
  return {&context, stream, Lifetime::kCall};
}

HostPattern PlannedProduct::result(const Context& context, Stream stream) const {
  return pattern_on_host(queue_for(context, stream), *request().c);
}

ParameterSource PlannedProduct::run(const Context& context, Number alpha, const void* a,
                                    const void* b, Number beta, void* c, void* workspace,
                                    Stream stream) const {
  const Queue queue = queue_for(context, stream);
  const Type type = request().type;
  const product::Factors& factors = request().factors;
  const Pattern& pattern = *request().c;
  const auto checked = [&](const void* values, const Pattern& of, const char* name) {
    if (of.length > 0) check_array(context, values, type, name);
    return Span{values, of.length * size_of(type), name};
  };
  const Span result = checked(c, pattern, "c");
  check_apart(checked(a, *factors.a.stored, "a"), result);
  check_apart(checked(b, *factors.b.stored, "b"), result);
  if (workspace != nullptr) check_array(context, workspace, Type::kC128, "workspace");
  if (result.bytes == 0) return ParameterSource::kGeneric;
  const UsageTracker::Scope use(*usage_, stream);
  if (alpha == 0.0) {
    if (beta != 1.0) copy_scaled(queue, type, pattern, c, {c, pattern.blocks.offsets}, beta);
    return ParameterSource::kGeneric;
  }
  Buffer pooled;
  if (workspace == nullptr && workspace_bytes() > 0) {
    pooled = queue.scratch<char>(workspace_bytes());
    workspace = pooled.as();
  }
  product::Run run{.queue = queue,
                   .a = a,
                   .b = b,
                   .c = c,
                   .scaling = scaling_of(alpha, beta),
                   .workspace = static_cast<char*>(workspace)};
  if (request().filtered) {
    const auto [a_norms, b_norms] =
        std::array{run.scratch<double>(norms_[0]), run.scratch<double>(norms_[1])};
    find_norms(queue, type, *factors.a.stored, a, a_norms);
    find_norms(queue, type, *factors.b.stored, b, b_norms);
    product::weigh_left(queue, factors.a, a_norms, filter_, run.scratch<double>(weights_[0]));
    product::weigh_right(queue, factors.b_cols, b_norms, filter_, 1,
                         run.scratch<double>(weights_[1]));
    run.a_weights = run.scratch<double>(weights_[0]);
    run.b_weights = run.scratch<double>(weights_[1]);
  }
  return route_->run(run);
}

void check_length(double elements, const char* name) {
  if (elements <= INT32_MAX) return;
  refuse(
      "{} needs {:.0f} elements or more, but a plan's offsets are 32-bit; use a matrix, or "
      "multiply a part at a time",
      name, elements);
}

}  // namespace smmforge::ops
