// A product by patches: it packs the operands, and runs a patch kernel for each pair of widths.
#pragma once

#include "runtime/ops/product/filter.hpp"

namespace smmforge::plan {

struct PatchRoute final : Route {
  struct Packing {
    kernel::chores::Arguments args;
    size_t packed;  // in the workspace
  };

  struct Part {
    Problem problem;
    patch::Arguments args;
    size_t a;  // these three are in the workspace
    size_t b;
    size_t partials;
    int pieces;    // of a patch
    double flops;  // for the statistics
  };

  explicit PatchRoute(const Request& request)
      : Route(request), type(request.type), filter(request, request.a_cols, request.b, *this) {}

  smmforge_route kind() const override { return SMMFORGE_ROUTE_PATCHES; }
  Source run(const Run& run) const override;

  Type type;
  Filter filter;
  std::vector<Packing> packings;
  std::vector<Part> parts;
  size_t tickets = 0;  // in the workspace: an int for each part
};

}  // namespace smmforge::plan
