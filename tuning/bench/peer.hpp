// A library with DBCSR's accelerator interface, driven as DBCSR drives it.
#pragma once

#include "runtime/dropin/dbcsr/interface.hpp"
#include "tuning/timing/runner.hpp"
#include "tuning/workloads/peer_calls.hpp"

namespace smmforge {

class Peer final : public Runner, public PeerCalls {
 public:
  // `on_gpu` says that the library's stream handles point to CUDA streams.
  Peer(const std::string& file, bool on_gpu);
  Peer(const Peer&) = delete;
  ~Peer() override;

  const std::string& name() const { return name_; }

  // For the calling thread.
  void activate() const;

  size_t free_bytes() const override;
  void* allocate(size_t bytes) const override;
  void release(void* pointer) const override;
  void copy(Direction direction, void* to, const void* from, size_t bytes) const override;
  void synchronize() const override;
  Stream cuda_stream() const override { return on_gpu_ ? *static_cast<Stream*>(stream_) : nullptr; }
  bool run(const Workload& workload, Pointers arrays) override {
    return workload.call(*this, arrays);
  }

  bool process(std::span<const int32_t> host_stack, const int32_t* stack, const smm::Shape& shape,
               bool uniform, const void* a, const void* b, void* c) const override;
  bool transpose(const int32_t* offsets, int count, void* data, Type type, int rows,
                 int cols) const override;
  bool norms(const void* data, Type type, int count, const int32_t* offsets, const int32_t* lengths,
             float* norms) const override;

 private:
  void* symbol(const char* name) const;

  std::string name_;
  bool on_gpu_;
  void* library_;
  decltype(&libsmm_acc_process) process_;
  decltype(&libsmm_acc_transpose) transpose_;
  decltype(&c_calculate_norms) norms_;
  void* stream_ = nullptr;
};

}  // namespace smmforge
