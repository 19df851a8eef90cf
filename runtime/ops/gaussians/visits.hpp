// The visits of tasks to bricks, which a GPU lists once for each geometry.
#pragma once

#include "runtime/ops/blocks/queue.hpp"
#include "runtime/ops/gaussians/system.hpp"

namespace smmforge::ops {

// Says how tasks are sorted into groups. In a skewed cell each sum of two exponents has its own.
struct Grouping {
  Grouping(const GaussianSystem& system, Storage& storage);

  size_t key_count() const { return keys.key(degrees, 0, 0); }

  kernel::listing::Keys keys;
  int degrees;
  std::vector<double> sums;  // of each pair of distinct exponents
};

// One launch does the tasks of one degree that are sharp, or those that are not.
struct SweepShare {
  int degree;
  bool is_sharp;
  kernel::Range portions = {};
};

struct Visits {
  // `is_used` says for each key whether a task has it. The CPU needs no visits, only the shares.
  Visits(const Queue& queue, Storage& storage, const GaussianSystem& system,
         const gaussians::System& placed, const Grouping& grouping, std::span<const int> is_used);

  std::vector<SweepShare> shares;
  gaussians::Sweep sweep{};  // It has the arrays that all launches share.
  int64_t count = 0;
};

}  // namespace smmforge::ops
