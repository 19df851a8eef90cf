// Whether the driver and NVRTC go together.
#pragma once

#include "generator/core/error.hpp"
#include "runtime/backends/cuda/driver.hpp"
#include "runtime/core/jit/nvrtc.hpp"

namespace smmforge {

inline std::string spelt_version(int version) {
  return text("{}.{}", version / 1000, version / 10 % 100);
}

[[noreturn]] inline void fail_on_old_driver() {
  fail(Code::kUnavailable,
       "the driver is for CUDA {0}, and cannot load code from NVRTC {1}; update the driver, or set "
       "SMMFORGE_NVRTC to the libnvrtc.so of CUDA {0} or an earlier one",
       spelt_version(cuda().version), Nvrtc::get().version());
}

// Opens both. A driver loads the cubins of its own major release, and of earlier ones.
inline void check_versions() {
  const int driver = cuda().version / 1000;
  if (Nvrtc::get().major() > driver) fail_on_old_driver();
}

}  // namespace smmforge
