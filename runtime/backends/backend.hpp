// Runs any family's kernels, on a GPU or on the CPU. Every function may be called from any thread.
#pragma once

#include <memory>

#include "runtime/params/choice.hpp"

namespace smmforge {

using Stream = void*;  // a CUstream; the CPU back end ignores it

class Backend {
 public:
  virtual ~Backend() = default;

  virtual Source launch(const Problem& problem, const void* args, Stream stream) = 0;

  // Waits until the problem's own kernels are ready for the stream's device.
  virtual Source prepare(const Problem& problem, Stream stream) = 0;
};

// The settings must outlive the back end.
std::unique_ptr<Backend> make_cpu_backend(const Settings& settings);
std::unique_ptr<Backend> make_cuda_backend(const Settings& settings);

}  // namespace smmforge
