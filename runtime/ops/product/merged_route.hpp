// A merged route multiplies copies of the operands in which blocks are merged, either into
// superblocks or into dense arrays. Absent blocks are zeros in those copies, and so are masked
// ones. A zero times a NaN or an infinity would spoil blocks of C that the sparse routes leave
// alone, so a run that meets such a value falls back on the blockwise route.
#pragma once

#include "runtime/ops/product/route.hpp"

namespace smmforge::ops::product {

// Describes the merged copy of one matrix.
struct MergedMatrix {
  elementwise::Placement placement;  // Each run fills in its values.
  int64_t length;
  bool has_gaps = true;
  // A margin is padding past the last blocks. Its zeros are multiplied only by other zeros.
  bool has_margin = false;

  // Returns the number of elements that must be cleared before the blocks are copied in.
  int64_t zeroed() const { return has_gaps || has_margin ? length : 0; }
};

// These are A, B and C, in that order.
using MergedMatrices = std::array<MergedMatrix, 3>;

class MergedRoute : public Route {
 public:
  MergedRoute(const Request& from, const MergedMatrices& merged);

  RouteKind kind() const override { return RouteKind::kDense; }
  ParameterSource launch(const Run& run) const override;

 protected:
  // Computes c = a * b on the merged copies.
  virtual ParameterSource multiply(const Run& run, const void* a, const void* b, void* c) const = 0;

  const MergedMatrices merged_;

 private:
  elementwise::Placement placement(const Run& run, int which) const;
  const void* spread(const Run& run, int which, const Listing& listing, const void* values,
                     int* not_finite) const;

  // These three are offsets in the workspace.
  std::array<size_t, 3> copies_{};
  size_t not_finite_ = 0;
  size_t fallback_workspace_ = 0;

  std::unique_ptr<Route> fallback_;  // It is null if there are neither gaps nor masks.
};

}  // namespace smmforge::ops::product
