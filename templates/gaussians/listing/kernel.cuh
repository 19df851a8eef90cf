// This header makes kernels of this folder's functors, as common/items.cuh describes.
#pragma once

#include "common/item_kernel.cuh"
#include "gaussians/listing/functors.cuh"

namespace smmforge::kernel::listing {

using Arguments = Items;

}  // namespace smmforge::kernel::listing
