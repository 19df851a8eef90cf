// The whole products that an input stands for.
#pragma once

#include "tuning/workloads/registry.hpp"

namespace smmforge {

// A .perf file is one product, and a capture may hold several. A shape or a list gives the block
// sizes of one for each pattern, which is BLOCKS:PERCENT, such as 96:80, or with a third number for
// the width of a band. In 200:15/100, A and B have a percentage each.
std::vector<ProductRecipe> product_recipes(const Input& input, const CaseOptions& options);

// For tuning, a product becomes a small one for each kernel that it uses.
std::vector<Case> product_cases(const Input& input, const CaseOptions& options);

// The same products, by the kernel that finds its stacks during the run.
std::vector<Case> blockwise_cases(const Input& input, const CaseOptions& options);

}  // namespace smmforge
