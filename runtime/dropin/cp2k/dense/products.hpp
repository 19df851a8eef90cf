// The one dense product that serves all of CP2K's, whether their matrices are full or sparse.
#pragma once

#include "runtime/dropin/cp2k/dense/call.hpp"

namespace smmforge::cp2k {

// C = alpha op(A) op(B) + swapped (op(A) op(B))^T + beta C
struct DenseProductArguments {
  std::array<int, 2> operations = {};  // as operation_named() gives them
  ops::Number alpha = 1;
  ops::Number beta = 0;
  double swapped = 0;
  std::optional<kernel::Range> inner = {};  // The sum runs only over these lines.
  // A factor that is symmetric may be given by one triangle.
  std::array<std::optional<Triangle>, 2> triangles = {};
};

DensePlan plan_product(const DenseProductArguments& arguments, const PlannedInput& a,
                       const PlannedInput& b, const SharedPart& c, const Work& work);

void compute_dense_product(offload::Task& task);

}  // namespace smmforge::cp2k
