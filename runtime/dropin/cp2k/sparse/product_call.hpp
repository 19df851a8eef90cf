// What the products of DBCSR and of DBM share. Their one scalar result is the count of flops.
#pragma once

#include <cmath>

#include "runtime/dropin/cp2k/sparse/call.hpp"
#include "runtime/ops/matrix/multiply.hpp"

namespace smmforge::cp2k {

struct ProductArguments {
  bool a_transposed;
  bool b_transposed;
  double alpha;
  double beta;
  bool keep_pattern;
  ops::Filter filter;

  ops::ProductOptions options() const {
    return {.alpha = alpha, .beta = beta, .keep_pattern = keep_pattern, .filter = filter};
  }
};

class ProductCall : public SparseCall {
 protected:
  ProductCall(const MatrixLibrary& library, void* c, int64_t* flop)
      : SparseCall(library, c), flop_(flop) {}

  bool counts_flops() const { return flop_ != nullptr; }

  void request_product(const ProductArguments& arguments, void* a, void* b, void* c, bool reads_c,
                       std::map<size_t, Crop> crops = {}) {
    // One side may drop a block, and the products that lead to it, which the other just keeps.
    Operands operands{
        {a, b}, {c}, 1, arguments.b_transposed, 2 * arguments.filter.threshold, std::move(crops)};
    if (reads_c) operands.inputs.push_back(c);
    request(arguments, std::move(operands));
  }

 private:
  // Each rank gets an equal share. Where CP2K expects a rank's own count, it only adds them up.
  void finish(offload::Reader scalars) noexcept final {
    if (counts_flops())
      *flop_ = std::llround(std::ceil(scalars.get<double>() / communicator()->size()));
  }

  int64_t* flop_;
};

}  // namespace smmforge::cp2k
