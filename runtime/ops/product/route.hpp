// A route does a product whose patterns are known. This header has what all routes share.
#pragma once

#include <cmath>

#include "generator/product/patch/family.hpp"
#include "product/masked/arguments.cuh"
#include "runtime/ops/blocks/unions.hpp"
#include "runtime/ops/blocks/values.hpp"
#include "runtime/ops/product/row_order.hpp"

namespace smmforge::ops {

// The values are those of smmforge_route.
enum class RouteKind { kBest, kPatches, kStacks, kDense };

namespace product {

using Work = pattern::Totals;

inline double flops_of(const Work& work, Type type) {
  return multiply_add_flops(type) * work.multiply_adds;
}

// Estimates the share of the work that a filter leaves, if products are done in groups. A group is
// skipped only if all its products are, so the share of groups that is left is taken to be the
// square root of the share of products.
inline double share_left(const Work& work) {
  return work.skipped == 0 ? 1 : std::sqrt(work.products / (work.products + work.skipped));
}

// Does the same for products of superblocks. Their blocks belong to atoms that are close together,
// so the filter treats them more alike. The power is that of a liquid with blocks of 13, 5 and 5.
inline double share_of_superblocks_left(const Work& work) {
  return std::pow(share_left(work), 1.6);
}

// Holds the two operands, with A listed by rows, and B by rows and by columns.
struct Factors {
  // Refuses operands that do not fit together.
  Factors(const Queue& queue, const PatternView& left, const PatternView& right);

  Listing a;
  Listing b;
  Listing b_cols;
};

// A route is made from a request, which holds patterns but no values.
struct Request {
  Queue queue;
  Type type;
  Factors factors;
  SharedPattern c;
  Work work;
  bool filtered = false;   // Each run brings the filter's weights.
  bool may_merge = false;  // Products that the filter skips may be done all the same.
  bool reused = false;     // It is a plan, so the time to make it hardly counts.
  bool masked = false;  // Its blocks are superblocks, and the filter decides on the blocks in them.
  // Patches take A's rows and B's columns in these orders, or in their own where these are null.
  std::array<std::shared_ptr<const RowOrder>, 2> orders = {};

  bool has_exact_filter() const { return filtered && !may_merge; }

  // Returns the shares of the operands' blocks whose neighbour is present too, in those orders.
  patch::Neighbours neighbours() const;
};

// Returns the bytes that the request's patterns take in the back end's memory.
size_t bytes_of(const Request& request);

// Holds the arguments of one run. The weights are in the order of the listings `a` and `b_cols`.
struct Run {
  Queue queue;
  const void* a;
  const void* b;
  void* c;
  kernel::Scaling scaling;
  const double* a_weights = nullptr;
  const double* b_weights = nullptr;
  // These go with the weights if the request is masked.
  const kernel::masked::BlockWeights* a_block_weights = nullptr;
  const kernel::masked::BlockWeights* b_block_weights = nullptr;
  char* workspace = nullptr;
  // If this is not null, the blockwise route does nothing unless the flag that it points to is set.
  const int* only_if = nullptr;

  template <class T = void>
  T* scratch(size_t offset) const {
    return static_cast<T*>(static_cast<void*>(workspace + offset));
  }
};

// Hands out the parts of a run's workspace.
class Workspace {
 public:
  static constexpr size_t kAlignment = 256;

  size_t take(size_t bytes) {
    bytes = kernel::round_up(bytes, kAlignment);
    return (bytes_ += bytes) - bytes;
  }
  size_t bytes() const { return bytes_; }

 private:
  size_t bytes_ = 0;
};

class Route {
 public:
  explicit Route(const Request& from) : request(from), kept(from.queue) {}
  virtual ~Route() = default;

  virtual RouteKind kind() const = 0;

  // It waits for nothing, and may be captured in a graph.
  ParameterSource run(const Run& run) const;

  // Returns the bytes that the route keeps in the back end's memory, besides the request's
  // patterns.
  virtual size_t bytes() const { return kept.bytes(); }

  const Request request;
  Storage kept;
  Workspace workspace;
  bool stands_in_for_cublas = false;  // cuBLAS will be faster once it has opened.
  bool is_whole = false;  // It does a caller's product, and is not part of another route.

 private:
  virtual ParameterSource launch(const Run& run) const = 0;

  // Returns the name that `tune --family` has for the kernels in which the route spends its time.
  virtual std::string_view tuned_as() const { return "patch"; }
};

// A graph would keep the generic kernel for good, so a run that is being captured waits for the
// problem's own.
inline void prepare_if_captured(const Queue& queue, const Problem& problem) {
  if (queue.backend().is_capturing(queue.stream)) queue.backend().prepare(problem, queue.stream);
}

}  // namespace product
}  // namespace smmforge::ops
