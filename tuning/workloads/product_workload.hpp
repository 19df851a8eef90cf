// A planned block-sparse product with random values.
#pragma once

#include "runtime/api/context.hpp"
#include "tuning/data/product_recipe.hpp"
#include "tuning/data/stack.hpp"
#include "tuning/workloads/workload.hpp"

namespace smmforge {

using PlanHandle = std::unique_ptr<smmforge_plan, void (*)(smmforge_plan*)>;

// It plans again whenever it is called with another context.
class ProductWorkload final : public Workload {
 public:
  enum Which { kA, kB, kC };

  explicit ProductWorkload(ProductRecipe recipe, smmforge_route route = SMMFORGE_ROUTE_BEST);

  Problem problem() const override;
  Type type() const override { return recipe_.type; }
  double flops() const override { return flops_; }
  double bytes() const override;
  std::span<const Array> arrays() const override { return arrays_; }
  Source call(const ops::Context& context, Pointers arrays, Stream stream) const override;
  double error(std::span<const Array> outputs) const override {
    return relative_error(outputs[0], type(), expected_);
  }

  const BlockPattern& pattern(Which which) const { return patterns_.at(which); }
  PlanHandle plan(smmforge_context& context, smmforge_route route, Stream stream) const;
  smmforge_source run(smmforge_context& context, const PlanHandle& plan, Pointers arrays,
                      void* workspace, Stream stream) const;

  // Calls visit(entry) for the products of a block row, with a row of -1s as scratch.
  void each_product(int row, std::vector<int>& places,
                    const std::function<void(const StackEntry&)>& visit) const;

 private:
  void add_products();

  ProductRecipe recipe_;
  smmforge_route route_;
  std::array<BlockPattern, 3> patterns_;
  std::vector<Array> arrays_;
  Array expected_{Role::kOutput, 0};
  double flops_ = 0;

  struct Planned {
    uint64_t context = 0;
    PlanHandle plan{nullptr, smmforge_plan_destroy};
    Buffer workspace = {};
  };
  mutable Planned planned_;
};

smmforge_plan_info info_of(const PlanHandle& plan);

// The patch kernels that a plan of these patterns would use, the heaviest first.
std::vector<Problem> patch_problems(const BlockPattern& a, const BlockPattern& b, Type type);

}  // namespace smmforge
