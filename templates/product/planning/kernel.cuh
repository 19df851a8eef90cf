// The kernels of this folder's steps; see common/items.cuh.
#pragma once

#include "common/item_kernel.cuh"
#include "product/planning/steps.cuh"

namespace smmforge::kernel::planning {

using Arguments = Items;

}  // namespace smmforge::kernel::planning
