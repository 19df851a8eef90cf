#include "generator/product/planning/family.hpp"

namespace smmforge::planning {

const ItemFamilyOf<Steps>& family() {
  static const auto& instance =
      ItemFamilyOf<Steps>::make<ItemFamily::Kernels::kOne>("product/planning");
  return instance;
}

const ItemFamilyOf<kernel::pack::Steps>& pack_family() {
  static const auto& instance =
      ItemFamilyOf<kernel::pack::Steps>::make<ItemFamily::Kernels::kEachStep>("product/pack");
  return instance;
}

}  // namespace smmforge::planning
