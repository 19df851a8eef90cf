// DBCSR's product, C = alpha op(A) op(B) + beta C, as a sparse call. dense/dbcsr_multiply.cpp takes
// the routine over, and chooses between this and a dense call.
#pragma once

#include "runtime/dropin/cp2k/host/fortran_call.hpp"
#include "runtime/dropin/cp2k/sparse/product_call.hpp"

namespace smmforge::cp2k {

class DbcsrProduct final : public ProductCall {
 public:
  enum Argument {
    kTransposeA,
    kTransposeB,
    kAlpha,
    kA,
    kB,
    kBeta,
    kC,
    kFirstRow,
    kLastRow,
    kFirstColumn,
    kLastColumn,
    kFirstInner,
    kLastInner,
    kRetain,
    kFilter,
    kFlop
  };

  struct Given {
    void* a;
    void* b;
    void* c;
    ProductArguments product;
    kernel::Range inner;  // the lines that the sum runs over
    bool limits_inner;
    bool limits_result;
  };

  explicit DbcsrProduct(const FortranCall& call)
      : ProductCall(kDbcsr, call.pointer(kC), call.pointer<int64_t>(kFlop)), call_(call) {}

  void read_arguments(const PreloadSettings& settings) override;

  // It is known once the arguments are read.
  const Given& given() const { return given_; }

  using ProductCall::counts_flops;
  using SparseCall::view;

 private:
  kernel::Range limits_at(int first, int64_t side) const;

  const FortranCall& call_;
  Given given_{};
};

class ProductOfOtherType final : public ProductCall {
 public:
  explicit ProductOfOtherType(const FortranCall& call)
      : ProductCall(kDbcsr, call.pointer(DbcsrProduct::kC), nullptr) {}

  void read_arguments(const PreloadSettings& /*settings*/) override {
    refuse("the elements are not real doubles");
  }
};

void compute_sparse_product(offload::Task& task);

}  // namespace smmforge::cp2k
