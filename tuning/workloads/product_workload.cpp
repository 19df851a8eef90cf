#include "tuning/workloads/product_workload.hpp"

#include <atomic>

#include "generator/cpu/thread_pool.hpp"
#include "runtime/api/boundary.hpp"
#include "runtime/ops/product/plan.hpp"
#include "tuning/workloads/stack_reference.hpp"

namespace smmforge {
namespace {

// The reference's own, so that it checks the plan's.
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
    plan::check_length(static_cast<double>(c.columns.size()), "the product");
    c.row_starts.push_back(static_cast<int>(c.columns.size()));
  }
  return c;
}

}  // namespace

ProductWorkload::ProductWorkload(ProductRecipe recipe, smmforge_route route)
    : recipe_(std::move(recipe)),
      route_(route),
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
  return patch_problems(patterns_[kA], patterns_[kB], type()).front();
}

double ProductWorkload::bytes() const {
  return static_cast<double>(arrays_[kA].bytes() + arrays_[kB].bytes() +
                             arrays_[kC].bytes() * (recipe_.beta == 0.0 ? 1 : 2));
}

PlanHandle ProductWorkload::plan(smmforge_context& context, smmforge_route route,
                                 Stream stream) const {
  const smmforge_plan_options options{sizeof options, static_cast<int32_t>(type()), route, 0, 0};
  const std::array views{patterns_[kA].view(), patterns_[kB].view(), patterns_[kC].view()};
  smmforge_plan* made = nullptr;
  require_ok(smmforge_plan_create(&context, &options, &views[kA], &views[kB],
                                  recipe_.keeps_c ? &views[kC] : nullptr, stream, &made));
  PlanHandle handle(made, smmforge_plan_destroy);
  if (static_cast<size_t>(info_of(handle).c_length) * size_of(type()) != arrays_[kC].bytes()) {
    fail(Code::kInternal, "the plan's C is not as long as the reference's");
  }
  return handle;
}

smmforge_source ProductWorkload::run(smmforge_context& context, const PlanHandle& plan,
                                     Pointers arrays, void* workspace, Stream stream) const {
  smmforge_source source{};
  require_ok(smmforge_plan_run(&context, plan.get(), Scalar(recipe_.alpha, type()).get(),
                               arrays[kA], arrays[kB], Scalar(recipe_.beta, type()).get(),
                               arrays[kC], workspace, stream, &source));
  return source;
}

Source ProductWorkload::call(const ops::Context& runners, Pointers arrays, Stream stream) const {
  auto& context = static_cast<smmforge_context&>(const_cast<ops::Context&>(runners));
  if (planned_.context != context.serial) {
    planned_ = {};
    planned_.plan = plan(context, route_, stream);
    planned_.workspace =
        context.backend->allocate(info_of(planned_.plan).workspace_bytes, Life::kKept, stream);
    planned_.context = context.serial;
  }
  return static_cast<Source>(run(context, planned_.plan, arrays, planned_.workspace.as(), stream));
}

smmforge_plan_info info_of(const PlanHandle& plan) {
  smmforge_plan_info info{};
  info.struct_size = sizeof info;
  require_ok(smmforge_plan_describe(plan.get(), &info));
  return info;
}

std::vector<Problem> patch_problems(const BlockPattern& a, const BlockPattern& b, Type type) {
  const std::array views{a.view(), b.view()};
  std::vector<Problem> problems;
  for (const patch::Shape& shape :
       plan::patch_shapes(plan::read_pattern(views[0], 0, "a").transposed(),
                          plan::read_pattern(views[1], 0, "b"), type)) {
    problems.push_back(shape.problem());
  }
  return problems;
}

}  // namespace smmforge
