#include <algorithm>
#include <utility>

#include "runtime/ops/product/filter.hpp"
#include "runtime/ops/product/plan.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::plan {
namespace {

BlockPattern product_pattern(const BlockPattern& a, const BlockPattern& b) {
  BlockPattern c{a.row_sizes, b.col_sizes};
  std::vector<int> last_row(b.cols(), -1);
  for (int row = 0; row < a.rows(); ++row) {
    for (int left = a.starts[row]; left < a.starts[row + 1]; ++left) {
      for (int right = b.starts[a.keys[left]]; right < b.starts[a.keys[left] + 1]; ++right) {
        if (std::exchange(last_row[b.keys[right]], row) != row) c.keys.push_back(b.keys[right]);
      }
    }
    std::sort(c.keys.begin() + c.starts.back(), c.keys.end());
    c.starts.push_back(within(std::ssize(c.keys), 0, kMostEntries, "the number of blocks of c"));
  }
  c.pack("c");
  return c;
}

Work work_within(const BlockPattern& a, const BlockPattern& b_cols, const BlockPattern& c) {
  Work work;
  c.each_block([&](int row, int at) {
    patch::each_match(a.view(), row, b_cols.view(), c.keys[at], [&](int left, int /*right*/) {
      work.products += 1;
      work.multiply_adds +=
          1.0 * c.row_sizes[row] * c.col_sizes[c.keys[at]] * a.col_sizes[a.keys[left]];
    });
  });
  return work;
}

class CpuRoute final : public Route {
 public:
  CpuRoute(const Request& request, const BlockPattern& b_cols, const Plan& plan)
      : Route(request),
        problem_(patch_shapes(request.a_cols, request.b, request.type).front().problem()),
        filter_(request, request.a, b_cols, *this) {
    const auto keep = [&](const BlockPattern& p) {
      return patch::Compressed{kept.copy_of(p.starts), kept.copy_of(p.keys),
                               kept.copy_of(p.offsets)};
    };
    args_.a_rows = keep(request.a);
    args_.b_cols = keep(b_cols);
    args_.c_rows = {plan.c.starts, plan.c.keys, plan.c.offsets};
    args_.row_sizes = kept.copy_of(request.a.row_sizes);
    args_.col_sizes = kept.copy_of(request.b.col_sizes);
    args_.depth_sizes = kept.copy_of(request.a.col_sizes);
    args_.rows = request.a.rows();
    args_.flops = flops_of(plan.work, request.type);
  }

  smmforge_route kind() const override { return SMMFORGE_ROUTE_STACKS; }

  Source run(const Run& run) const override {
    const auto [a_weights, b_weights] = filter_.weigh(run);
    patch::CpuArguments args = args_;
    args.a_norms = a_weights.norms;
    args.b_norms = b_weights.norms;
    args.limits = a_weights.limits;
    args.a = run.a;
    args.b = run.b;
    args.c = run.c;
    args.scaling = run.scaling;
    return run.context.erased_run(problem_, &args, run.stream, args.flops);
  }

 private:
  Problem problem_;
  Filter filter_;
  patch::CpuArguments args_{};
};

}  // namespace

Plan plan_on_cpu(const Request& request, std::optional<BlockPattern> c) {
  const BlockPattern b_cols = request.b.transposed();
  Plan plan{{Storage(request, Life::kKept)}};
  plan.work = c ? work_within(request.a, b_cols, *c) : work_of(request.a_cols, request.b);
  if (!c) c = product_pattern(request.a, request.b);
  plan.c.count = c->count();
  plan.c.length = c->length;
  plan.c.starts = plan.c.kept.copy_of(c->starts);
  plan.c.keys = plan.c.kept.copy_of(c->keys);
  plan.c.offsets = plan.c.kept.copy_of(c->offsets);
  plan.route = std::make_unique<CpuRoute>(request, b_cols, plan);
  return plan;
}

}  // namespace smmforge::plan
