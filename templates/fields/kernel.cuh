// This header makes kernels of this folder's functors, as common/items.cuh describes.
#pragma once

#include "common/item_kernel.cuh"
#include "fields/functors.cuh"

namespace smmforge::kernel::fields {

using Arguments = Items;

}  // namespace smmforge::kernel::fields
