// This header makes kernels of this folder's functors, as common/items.cuh describes.
#pragma once

#include "common/item_kernel.cuh"
#include "dense/functors.cuh"

namespace smmforge::kernel::dense {

using Arguments = Items;

}  // namespace smmforge::kernel::dense
