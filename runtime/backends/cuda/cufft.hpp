// cuFFT, for all GPUs of the process.
#pragma once

#include "runtime/backends/fft.hpp"

namespace smmforge {

Fft& cufft();

}  // namespace smmforge
