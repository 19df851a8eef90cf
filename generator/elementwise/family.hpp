// The kernels that pass once over a block-sparse matrix. templates/elementwise explains them.
#pragma once

#include "elementwise/steps.cuh"
#include "generator/cpu/item_family.hpp"

namespace smmforge::elementwise {

using namespace kernel::elementwise;

const ItemFamilyOf<Steps>& family();

}  // namespace smmforge::elementwise
