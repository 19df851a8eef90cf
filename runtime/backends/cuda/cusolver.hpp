// cuSOLVER and cuBLAS, as the CUDA back end's libraries for dense algebra.
#pragma once

#include "runtime/backends/lapack.hpp"

namespace smmforge {

// All back ends of the process share this object, and so one cuSOLVER handle for each CUDA context.
Lapack& cusolver();

}  // namespace smmforge
