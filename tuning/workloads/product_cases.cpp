#include "tuning/workloads/product_cases.hpp"

#include <cmath>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "generator/product/patch/cut.hpp"
#include "runtime/ops/product/routes.hpp"
#include "runtime/ops/product/stack_route.hpp"
#include "tuning/workloads/product_workload.hpp"

namespace smmforge {
namespace {

// Reads one percentage for both operands, or that of A and that of B with a slash between them. A
// fill is 0 where the text gives none that is possible.
std::array<double, 2> fills_in(std::string_view percentages) {
  const auto fill_in = [](std::string_view word) {
    const double fill = parse_number<double>(word).value_or(0) / 100;
    return fill > 0 && fill <= 1 ? fill : 0;
  };
  const size_t slash = percentages.find('/');
  if (slash == std::string_view::npos) return {fill_in(percentages), fill_in(percentages)};
  return {fill_in(percentages.substr(0, slash)), fill_in(percentages.substr(slash + 1))};
}

ProductRecipe synthetic_recipe(const Input& input, const std::string& pattern) {
  constexpr int kMostBlocks = 1 << 20;
  const auto words = split(pattern, ":");
  const int blocks =
      words.size() == 2 || words.size() == 3 ? parse_number<int>(words[0]).value_or(0) : 0;
  const auto [a_fill, b_fill] = fills_in(blocks > 0 ? words[1] : "");
  const int band = words.size() == 3 ? parse_number<int>(words[2]).value_or(-1) : 0;
  if (blocks > kMostBlocks || a_fill == 0 || b_fill == 0 || band < 0) {
    refuse(
        "the pattern '{}' is not BLOCKS:PERCENT, such as 96:80 or 200:15/100, with at most {} "
        "blocks a side",
        pattern, kMostBlocks);
  }
  if (std::max(a_fill, b_fill) * blocks * (band > 0 ? 2.0 * band : blocks) > 1e8)
    refuse("the pattern '{}' has more than 10^8 blocks", pattern);
  const auto side = [&](int axis) {
    return repeated(input.shape.empty() ? input.sizes : std::vector{input.shapes(3)[0][axis]},
                    blocks);
  };
  ProductRecipe recipe{
      text("{} {}", input.shape.empty() ? joined(input.sizes, ",") : joined(input.shape, "x"),
           pattern),
      side(0),
      side(1),
      side(2),
      {a_fill, b_fill, 1}};
  recipe.band = band;
  return recipe;
}

std::vector<Problem> helpers_of(const ProductRecipe& recipe, std::vector<Problem> problems) {
  std::ranges::copy(ops::product::common_problems(recipe.type, true), std::back_inserter(problems));
  problems.push_back(blockwise_problem(recipe));
  for (smm::Shape shape : ops::product::stack_shapes(recipe.row_sizes, recipe.col_sizes,
                                                     recipe.depth_sizes, recipe.type)) {
    problems.push_back(shape.problem());
    shape.sum = smm::Sum::kRuns;
    problems.push_back(shape.problem());
  }
  return problems;
}

Case case_of(const ProductRecipe& recipe, ops::RouteKind route, double weight) {
  const std::vector<Problem> problems =
      patch_problems(recipe.pattern(0), recipe.pattern(1), recipe.type);
  return {recipe.name,
          problems.front(),
          [=] { return std::make_unique<ProductWorkload>(recipe, route); },
          CallSize::kLong,
          weight,
          text("{:.3g}", recipe.flops()),
          helpers_of(recipe, problems)};
}

std::vector<int> lengths_of(const patch::Cut& cut) {
  std::vector<int> lengths;
  for (const patch::Piece& piece : cut.pieces) lengths.push_back(piece.length);
  return lengths;
}

// C shrinks to what a trial can check quickly, and then k to the flops.
ProductRecipe shrunk(ProductRecipe recipe, const CaseOptions& options) {
  const auto shorten = [](std::vector<int>& sizes, double factor) {
    sizes.resize(
        static_cast<size_t>(std::ceil(static_cast<double>(sizes.size()) * std::min(factor, 1.0))));
  };
  const double c_bytes =
      side_of(recipe.row_sizes) * side_of(recipe.col_sizes) * size_of(recipe.type);
  for (auto* sizes : {&recipe.row_sizes, &recipe.col_sizes})
    shorten(*sizes, std::sqrt(options.streamed_bytes / c_bytes));
  shorten(recipe.depth_sizes, 3 * options.most_flops / recipe.flops());
  return recipe;
}

void add_trial_cases(const ProductRecipe& whole, const CaseOptions& options,
                     std::vector<Case>& cases) {
  const double repeats = whole.weight > 0 ? whole.weight / whole.flops() : 1;
  for (const auto& [units_m, down] : patch::cut_side(whole.row_sizes, whole.type)) {
    for (const auto& [units_n, across] : patch::cut_side(whole.col_sizes, whole.type)) {
      ProductRecipe part = whole;
      part.row_sizes = lengths_of(down);
      part.col_sizes = lengths_of(across);
      part.keeps_c = false;
      if (part.flops() > 0)
        cases.push_back(
            case_of(shrunk(part, options), ops::RouteKind::kPatches, repeats * part.flops()));
    }
  }
}

}  // namespace

std::vector<ProductRecipe> product_recipes(const Input& input, const CaseOptions& options) {
  std::vector<ProductRecipe> recipes;
  if (input.product) recipes.push_back(*input.product);
  for (const Input& part : input.parts) {
    if (part.product) recipes.push_back(*part.product);
  }
  if (recipes.empty()) {
    if (input.shape.empty() && input.sizes.empty()) {
      refuse(
          "a whole product is given as a .perf file, a capture of one, a shape or a list of sizes");
    }
    const std::vector<std::string> usual{"96:80", "128:50", "200:15"};
    for (const std::string& pattern : options.patterns.empty() ? usual : options.patterns) {
      recipes.push_back(synthetic_recipe(input, pattern));
    }
  }
  for (ProductRecipe& recipe : recipes) recipe.type = options.type.value_or(recipe.type);
  return recipes;
}

std::vector<Case> product_cases(const Input& input, const CaseOptions& options) {
  std::vector<Case> cases;
  for (const ProductRecipe& recipe : product_recipes(input, options)) {
    if (options.for_tuning) {
      add_trial_cases(recipe, options, cases);
    } else {
      cases.push_back(case_of(recipe, ops::RouteKind::kBest, 0));
    }
  }
  return cases;
}

std::vector<Case> blockwise_cases(const Input& input, const CaseOptions& options) {
  std::vector<Case> cases;
  for (const ProductRecipe& whole : product_recipes(input, options)) {
    const ProductRecipe recipe = options.for_tuning ? shrunk(whole, options) : whole;
    Case& added = cases.emplace_back(case_of(recipe, ops::RouteKind::kStacks, whole.weight));
    added.problem = blockwise_problem(recipe);
    added.make = [=] {
      return std::make_unique<ProductWorkload>(recipe, ops::RouteKind::kStacks, true);
    };
  }
  return cases;
}

}  // namespace smmforge
