// LAPACK and BLAS, as the CPU back end's libraries for dense algebra.
#pragma once

#include "runtime/backends/lapack.hpp"

namespace smmforge {

// It uses those that the process has loaded, or else the system's liblapack.so.3.
Lapack& host_lapack();

}  // namespace smmforge
