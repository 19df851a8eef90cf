// The small kernels around a product: those that plan it, and those that pack for the patch kernel.
#pragma once

#include "generator/cpu/item_family.hpp"
#include "product/planning/steps.cuh"

namespace smmforge::planning {

using namespace kernel::planning;

const ItemFamilyOf<Steps>& family();
const ItemFamilyOf<kernel::pack::Steps>& pack_family();

}  // namespace smmforge::planning
