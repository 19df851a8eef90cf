#include "tuning/workloads/product_workload.hpp"

#include <atomic>

#include "generator/cpu/thread_pool.hpp"
#include "generator/product/blockwise/family.hpp"
#include "runtime/ops/product/panels.hpp"
#include "tuning/workloads/stack_reference.hpp"

namespace smmforge {
namespace {

// The reference finds C's pattern by itself, so that it checks the plan's.
BlockPattern pattern_of_product(const BlockPattern& a, const BlockPattern& b) {
  BlockPattern c{a.row_sizes, b.col_sizes, {0}};
  std::vector<bool> seen(b.col_sizes.size());
  for (size_t row = 0; row < a.row_sizes.size(); ++row) {
    for (int left = a.row_starts[row]; left < a.row_starts[row + 1]; ++left) {
      for (int right = b.row_starts[a.columns[left]]; right < b.row_starts[a.columns[left] + 1];
           ++right) {
        if (seen[b.columns[right]]) continue;
        seen[c.columns.emplace_back(b.columns[right])] = true;
      }
    }
    const std::span found = std::span(c.columns).subspan(c.row_starts.back());
    std::ranges::sort(found);
    for (const int col : found) seen[col] = false;
    ops::check_length(static_cast<double>(c.columns.size()), "the product");
    c.row_starts.push_back(static_cast<int>(c.columns.size()));
  }
  return c;
}

// This is the same share that ops::Pattern has.
double neighbour_share(const BlockPattern& pattern) {
  int neighbours = 0;
  for (size_t row = 0; row < pattern.row_sizes.size(); ++row) {
    for (int at = pattern.row_starts[row] + 1; at < pattern.row_starts[row + 1]; ++at)
      neighbours += pattern.columns[at - 1] + 1 == pattern.columns[at] ? 1 : 0;
  }
  return 1.0 * neighbours / std::max(pattern.row_starts.back(), 1);
}

}  // namespace

ProductWorkload::ProductWorkload(ProductRecipe recipe, ops::RouteKind route, bool filtered)
    : recipe_(std::move(recipe)),
      route_(route),
      filtered_(filtered),
      patterns_{recipe_.pattern(kA), recipe_.pattern(kB)} {
  patterns_[kC] =
      recipe_.keeps_c ? recipe_.pattern(kC) : pattern_of_product(patterns_[kA], patterns_[kB]);
  for (const Which which : {kA, kB, kC}) {
    arrays_.push_back(Array::random(which == kC ? Role::kOutput : Role::kInput, type(),
                                    pack_blocks(patterns_.at(which)), which + 1));
  }
  expected_ = widened(arrays_[kC], type());
  if (is_complex(type())) {
    for (auto& value : expected_.as<std::complex<double>>()) value *= recipe_.beta;
  } else if (recipe_.beta != 1.0) {
    for (double& value : expected_.as<double>()) value *= recipe_.beta.real();
  }
  if (recipe_.beta == 0.0) arrays_[kC] = Array::poisoned(arrays_[kC].bytes());
  add_products();
}

void ProductWorkload::each_product(int row, std::vector<int>& places,
                                   const std::function<void(const StackEntry&)>& visit) const {
  const auto& [a, b, c] = patterns_;
  for (int at = c.row_starts[row]; at < c.row_starts[row + 1]; ++at)
    places[c.columns[at]] = c.offsets[at];
  for (int left = a.row_starts[row]; left < a.row_starts[row + 1]; ++left) {
    const int depth = a.columns[left];
    for (int right = b.row_starts[depth]; right < b.row_starts[depth + 1]; ++right) {
      const int col = b.columns[right];
      if (places[col] < 0) continue;
      visit({a.row_sizes[row], b.col_sizes[col], a.col_sizes[depth], a.offsets[left],
             b.offsets[right], places[col]});
    }
  }
  for (int at = c.row_starts[row]; at < c.row_starts[row + 1]; ++at) places[c.columns[at]] = -1;
}

void ProductWorkload::add_products() {
  const int rows = static_cast<int>(recipe_.row_sizes.size());
  const int64_t reals = is_complex(type()) ? 2 : 1;
  std::atomic<int> next = 0;
  std::atomic<double> all_flops = 0;
  workload_threads().run(recipe_.flops() / 1e7, [&](int /*part*/, int /*parts*/) {
    std::vector<int> places(recipe_.col_sizes.size(), -1);
    double flops = 0;
    with_type(type(), [&]<class T>(T) {
      for (int row = 0; (row = next++) < rows;) {
        each_product(row, places, [&](const StackEntry& e) {
          add_columns(e, false, recipe_.alpha, arrays_[kA].as<T>().data() + e.a,
                      arrays_[kB].as<T>().data() + e.b, expected_.as<double>().data() + reals * e.c,
                      0, 1);
          flops += smm::Shape{e.m, e.n, e.k, type()}.flops();
        });
      }
    });
    all_flops += flops;
  });
  flops_ = all_flops;
}

Problem ProductWorkload::problem() const {
  if (filtered_ && route_ == ops::RouteKind::kStacks) return blockwise_problem(recipe_);
  return patch_problems(patterns_[kA], patterns_[kB], type()).front();
}

double ProductWorkload::bytes() const {
  return static_cast<double>(arrays_[kA].bytes() + arrays_[kB].bytes() +
                             arrays_[kC].bytes() * (recipe_.beta == 0.0 ? 1 : 2));
}

ops::PlannedProduct ProductWorkload::plan(const ops::Context& context, ops::RouteKind route,
                                          Stream stream) const {
  const ops::HostPattern kept =
      recipe_.keeps_c ? host_pattern_of(patterns_[kC]) : ops::HostPattern{};
  ops::PlannedProduct made(context, host_pattern_of(patterns_[kA]), host_pattern_of(patterns_[kB]),
                           recipe_.keeps_c ? &kept : nullptr,
                           {.type = type(),
                            .route = route,
                            .filter = filtered_ ? std::numeric_limits<double>::min() : 0},
                           stream);
  if (static_cast<size_t>(made.request().c->length) * size_of(type()) != arrays_[kC].bytes()) {
    fail(Code::kInternal, "the plan's C is not as long as the reference's");
  }
  return made;
}

ParameterSource ProductWorkload::run(const ops::Context& context, const ops::PlannedProduct& plan,
                                     Pointers arrays, void* workspace, Stream stream) const {
  return plan.run(context, recipe_.alpha, arrays[kA], arrays[kB], recipe_.beta, arrays[kC],
                  workspace, stream);
}

ParameterSource ProductWorkload::call(const ops::Context& context, Pointers arrays,
                                      Stream stream) const {
  if (planned_.context != context.serial) {
    planned_ = {};
    planned_.plan = plan(context, route_, stream);
    planned_.workspace =
        context.backend->allocate(planned_.plan->workspace_bytes(), Lifetime::kOwnStream, stream);
    planned_.context = context.serial;
  }
  return run(context, *planned_.plan, arrays, planned_.workspace.as(), stream);
}

Problem blockwise_problem(const ProductRecipe& recipe) {
  return blockwise::problem(std::ranges::max(recipe.row_sizes), std::ranges::max(recipe.col_sizes),
                            recipe.type);
}

std::vector<Problem> patch_problems(const BlockPattern& a, const BlockPattern& b, Type type) {
  std::vector<Problem> problems;
  for (const patch::Shape& shape : ops::product::patch_shapes(
           ops::count_sizes(a.row_sizes), ops::count_sizes(b.col_sizes),
           ops::count_sizes(b.row_sizes), type, {neighbour_share(a), neighbour_share(b)})) {
    problems.push_back(shape.problem());
  }
  return problems;
}

}  // namespace smmforge
