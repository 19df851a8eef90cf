#include "generator/dense/family.hpp"

namespace smmforge::dense {

const FunctorFamilyOf<Functors>& family() {
  static const auto& instance =
      FunctorFamilyOf<Functors>::make<FunctorFamily::Kernels::kOne>("dense");
  return instance;
}

}  // namespace smmforge::dense
