// Where CP2K's main thread is within OT, which tells DBCSR's products what stays constant.
#pragma once

#include "runtime/dropin/cp2k/dense/kept.hpp"

namespace smmforge::cp2k {

struct OtScope {
  // The matrices of a call of dbcsr_multiply.
  struct Product {
    void* a;
    void* b;
    void* c;
  };

  static OtScope& get() {
    static auto& instance = *new OtScope;
    return instance;
  }

  // Within ot_scf_mini, S and the preconditioner's matrix do not change. So a product's first
  // factor is pinned if it is one of them: it stays on the GPU, and is known by its address.
  Claim* pin_for(void* first_factor) {
    const bool is_constant = is_minimising && (first_factor == overlap || is_preconditioning);
    return is_constant ? &pins[first_factor] : nullptr;
  }

  bool is_starting = false;  // in ot_scf_init
  bool is_minimising = false;
  bool is_preconditioning = false;
  void* overlap = nullptr;  // It is null for the identity.
  std::map<void*, Claim> pins;

  std::optional<Product> last_product;
  // While there is a list, products are added to it and are not done.
  std::optional<std::vector<Product>> rehearsal;
};

}  // namespace smmforge::cp2k
