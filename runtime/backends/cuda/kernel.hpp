// A program loaded into one CUDA context.
#pragma once

#include "generator/user/arguments.hpp"
#include "generator/user/family.hpp"
#include "runtime/backends/cuda/driver.hpp"
#include "runtime/core/jit/build.hpp"

namespace smmforge {

// Kernels are never unloaded, since queued work and graphs may still use them.
class LoadedKernel {
 public:
  // Finishes the build and loads it into the scope's context, if that has not happened yet.
  static const LoadedKernel& of(Build& build, const ContextScope& scope);

  // With `overlap`, the kernel may start while the one before it in the stream drains. It is
  // shaped for one of `sharers` equal parts of the GPU.
  void launch(const Variant& variant, const void* args, CUstream stream, bool overlap,
              int sharers) const;

  // A user's kernel may be launched with several geometries, and each must first be admitted. That
  // refuses one that the kernel cannot have on this GPU.
  void admit(const Variant& variant, const user::Geometry& geometry,
             const DeviceInfo& device) const;
  void launch(const user::Geometry& geometry, user::Arguments arguments, CUstream stream) const;

 private:
  LoadedKernel(Build& build, const DeviceInfo& device);

  void reserve_shared_memory(int bytes) const;

  CUfunction function_ = nullptr;
  int threads_;
  int shared_bytes_;
  Residency residency_;

  std::string users_name_;
  user::Signature signature_;
  mutable std::mutex mutex_;
  mutable int admitted_bytes_ = 0;
};

}  // namespace smmforge
