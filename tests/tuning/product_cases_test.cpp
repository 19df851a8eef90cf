#include "tuning/workloads/product_cases.hpp"

#include "generator/product/patch/family.hpp"
#include "runtime/ops/product/panels.hpp"
#include "tests/support/helpers.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/workloads/product_workload.hpp"

namespace smmforge::test {
namespace {

using patch::Fill;
using testing::ElementsAre;

ProductRecipe recipe_with(const std::string& pattern) {
  return product_recipes(read_input("3"), {.patterns = {pattern}}).at(0);
}

TEST(ProductCases, GiveEachOperandItsOwnFill) {
  EXPECT_THAT(recipe_with("40:50").fills, ElementsAre(0.5, 0.5, 1));
  EXPECT_THAT(recipe_with("40:25/100").fills, ElementsAre(0.25, 1, 1));
  EXPECT_THAT(recipe_with("40:100/25:3").fills, ElementsAre(1, 0.25, 1));
  for (const char* pattern :
       {"40:25/", "40:/25", "40:25/0", "40:25/101", "40:25/50/75", "40:nan/5"})
    EXPECT_THAT([&] { recipe_with(pattern); }, fails_with("is not BLOCKS:PERCENT")) << pattern;
  EXPECT_THAT([] { recipe_with("20000:1/100"); }, fails_with("more than 10^8 blocks"));
}

using StandInProductCases = OnDevice;

// A record is of use only if the tuner and the library put a product in the same class.
TEST_F(StandInProductCases, TellASparseMatrixTimesAFullOneFromTwoThatAreHalfFull) {
  OwnRunner runner(settings, *device);
  for (const auto& [pattern, fill] : {std::pair{"40:15", Fill::kLow},
                                      {"40:50", Fill::kHalf},
                                      {"40:50/100", Fill::kHigh},
                                      {"40:15/100", Fill::kLowHigh},
                                      {"40:100/15", Fill::kHighLow}}) {
    const ProductRecipe recipe = recipe_with(pattern);
    const Problem tuned = patch_problems(recipe.pattern(0), recipe.pattern(1), recipe.type).at(0);
    EXPECT_EQ(patch::Shape::of(tuned).fill, fill) << pattern;
    const ops::PlannedProduct plan =
        ProductWorkload(recipe).plan(runner.context(), ops::RouteKind::kPatches, nullptr);
    EXPECT_EQ(ops::product::patch_shapes(plan.request()).at(0).problem(), tuned) << pattern;
  }
}

}  // namespace
}  // namespace smmforge::test
