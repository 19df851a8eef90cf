// C = alpha * A * B + beta * C on matrices, with DBCSR's rules; see docs/matrices.md.
#pragma once

#include <optional>

#include "runtime/ops/matrix/matrix.hpp"
#include "runtime/ops/product/filter.hpp"

namespace smmforge::ops {

struct ProductOptions {
  Number alpha = 1;  // with 0, neither operand's values are read
  Number beta = 0;   // with 0, c's values are not read, and its pattern only if that is kept
  std::optional<Matrix> c = {};
  Symmetry symmetry = Symmetry::kGeneral;  // of the result, where there is no c
  bool keep_pattern = false;
  Filter filter = {};
  RouteKind route = RouteKind::kBest;
};

struct ProductReport {
  double flops = 0;  // of the products that the rules keep
  RouteKind route = RouteKind::kBest;
  bool planned = false;        // false if the plan of an earlier product served
  int parts = 1;               // more if the workspace did not fit
  bool awaits_cublas = false;  // which would have been faster, but is not open yet
};

Matrix multiply(const Operand& a, const Operand& b, const ProductOptions& options = {},
                ProductReport* report = nullptr);

}  // namespace smmforge::ops
