// The kernels of this folder's steps; see common/items.cuh.
#pragma once

#include "common/item_kernel.cuh"
#include "pattern/steps.cuh"

namespace smmforge::kernel::pattern {

using Arguments = Items;

}  // namespace smmforge::kernel::pattern
