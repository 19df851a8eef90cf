// The CPU back end's transforms. They need no library.
#pragma once

#include "generator/cpu/thread_pool.hpp"
#include "runtime/backends/fft.hpp"

namespace smmforge {

class HostFft final : public Fft {
 public:
  explicit HostFft(ThreadPool& pool) : pool_(pool) {}

  void forward(const Sides& sides, const double* field, void* coefficients, Stream stream) override;
  void backward(const Sides& sides, void* coefficients, double* field, Stream stream) override;

 private:
  ThreadPool& pool_;
};

}  // namespace smmforge
