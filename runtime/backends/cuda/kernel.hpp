// A program loaded into one CUDA context.
#pragma once

#include "runtime/backends/cuda/driver.hpp"
#include "runtime/core/jit/build.hpp"

namespace smmforge {

// Kernels are never unloaded, since queued work and graphs may still use them.
class Kernel {
 public:
  // Finishes the build and loads it into the scope's context, if that has not happened yet.
  static const Kernel& of(Build& build, const ContextScope& scope);

  // With `overlap`, the kernel may start while the one before it in the stream drains. It is
  // shaped for one of `sharers` equal parts of the GPU.
  void launch(const Variant& variant, const void* args, CUstream stream, bool overlap,
              int sharers) const;

 private:
  Kernel(const Program& program, const std::string& image, const DeviceInfo& device);

  CUfunction function_ = nullptr;
  int threads_;
  int shared_bytes_;
  Residency residency_;
};

}  // namespace smmforge
