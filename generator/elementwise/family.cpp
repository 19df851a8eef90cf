#include "generator/elementwise/family.hpp"

namespace smmforge::elementwise {

const ItemFamilyOf<Steps>& family() {
  static const auto& instance =
      ItemFamilyOf<Steps>::make<ItemFamily::Kernels::kEachStep>("elementwise");
  return instance;
}

}  // namespace smmforge::elementwise
