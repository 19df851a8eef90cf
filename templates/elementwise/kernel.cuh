// The kernels of this folder's steps; see common/items.cuh.
#pragma once

#include "common/item_kernel.cuh"
#include "elementwise/steps.cuh"

namespace smmforge::kernel::elementwise {

using Arguments = Items;

}  // namespace smmforge::kernel::elementwise
