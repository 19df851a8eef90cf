// The kernels of this folder's steps; see common/items.cuh.
#pragma once

#include "common/item_kernel.cuh"
#include "product/pack/steps.cuh"

namespace smmforge::kernel::pack {

using Arguments = Items;

}  // namespace smmforge::kernel::pack
