// This header makes kernels of this folder's functors, as common/items.cuh describes.
#pragma once

#include "common/item_kernel.cuh"
#include "pattern/census/functors.cuh"

namespace smmforge::kernel::census {

using Arguments = Items;

}  // namespace smmforge::kernel::census
