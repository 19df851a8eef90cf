// A block-sparse product, planned once and run many times.
#pragma once

#include <optional>

#include "runtime/ops/product/route.hpp"

namespace smmforge::plan {

// C's pattern, in the back end's memory.
struct Result {
  Storage kept;
  int count = 0;
  int64_t length = 0;
  int* starts = nullptr;
  int* keys = nullptr;
  int* offsets = nullptr;
  int* rows = nullptr;  // of each block. This and the next are set on a GPU only
  int* lengths = nullptr;
};

struct Plan {
  Result c;
  Work work = {};
  std::unique_ptr<Route> route = nullptr;
};

// Without `c` the plan finds C's pattern.
Plan plan_on_cpu(const Request& request, std::optional<BlockPattern> c);
Plan plan_on_gpu(const Request& request, const std::optional<BlockPattern>& c,
                 smmforge_route wanted);

inline double flops_of(const Work& work, Type type) {
  return multiply_add_flops(type) * work.multiply_adds;
}

// The patch kernels that a product needs, the one with most of the work first. There is at least
// one.
std::vector<patch::Shape> patch_shapes(const BlockPattern& a_cols, const BlockPattern& b,
                                       Type type);

}  // namespace smmforge::plan
