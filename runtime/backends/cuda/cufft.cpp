#include "runtime/backends/cuda/cufft.hpp"

#include <map>

#include "generator/core/error.hpp"
#include "runtime/backends/cuda/memory.hpp"
#include "runtime/core/nvidia_library.hpp"

namespace smmforge {
namespace {

// The functions are declared here, so that the build needs no cuFFT headers.
struct CufftFunctions {
  CufftFunctions() {
    const NvidiaLibrary library(NvidiaLibrary::Name::kCufft);
    is_whole = library.find(create, "cufftCreate") &&
               library.find(set_allocation, "cufftSetAutoAllocation") &&
               library.find(make_plan, "cufftMakePlan3d") &&
               library.find(set_workspace, "cufftSetWorkArea") &&
               library.find(set_stream, "cufftSetStream") &&
               library.find(forward, "cufftExecD2Z") && library.find(backward, "cufftExecZ2D");
  }

  static const CufftFunctions& get() {
    static const CufftFunctions found;
    if (!found.is_whole)
      fail(Code::kUnavailable, "cuFFT was not found; install nvidia-cufft or set SMMFORGE_CUFFT");
    return found;
  }

  int (*create)(int*) = nullptr;
  int (*set_allocation)(int, int) = nullptr;
  int (*make_plan)(int, int, int, int, int, size_t*) = nullptr;
  int (*set_workspace)(int, void*) = nullptr;
  int (*set_stream)(int, void*) = nullptr;
  int (*forward)(int, void*, void*) = nullptr;
  int (*backward)(int, void*, void*) = nullptr;
  bool is_whole;
};

void check_cufft(int status) {
  constexpr int kAllocationFailed = 2;
  if (status == 0) return;
  fail(status == kAllocationFailed ? Code::kOutOfMemory : Code::kDeviceError,
       "cuFFT failed with status {}", status);
}

// A plan owns no workspace, so one that is kept costs little memory. Its users take turns.
class CufftPlan {
 public:
  CufftPlan(const Fft::Sides& sides, bool is_forward) : sides_(sides), is_forward_(is_forward) {}

  void run(const void* from, void* to, CUstream stream) {
    constexpr int kRealToComplex = 0x6a;
    constexpr int kComplexToReal = 0x6c;
    const CufftFunctions& cufft = CufftFunctions::get();
    const std::lock_guard lock(mutex_);
    if (!is_made_) {
      check_cufft(cufft.create(&handle_));
      check_cufft(cufft.set_allocation(handle_, 0));
      check_cufft(cufft.make_plan(handle_, sides_[2], sides_[1], sides_[0],
                                  is_forward_ ? kRealToComplex : kComplexToReal,
                                  &workspace_bytes_));
      is_made_ = true;
    }
    const Buffer workspace = allocate_on_gpu(workspace_bytes_, Lifetime::kCall, stream);
    check_cufft(cufft.set_workspace(handle_, workspace.as()));
    check_cufft(cufft.set_stream(handle_, stream));
    check_cufft(
        (is_forward_ ? cufft.forward : cufft.backward)(handle_, const_cast<void*>(from), to));
  }

 private:
  const Fft::Sides sides_;
  const bool is_forward_;
  std::mutex mutex_;
  bool is_made_ = false;
  int handle_ = 0;
  size_t workspace_bytes_ = 0;
};

class Cufft final : public Fft {
 public:
  void open(Stream /*stream*/) override { CufftFunctions::get(); }

  void forward(const Sides& sides, const double* field, void* coefficients,
               Stream stream) override {
    run(sides, true, field, coefficients, stream);
  }

  void backward(const Sides& sides, void* coefficients, double* field, Stream stream) override {
    run(sides, false, coefficients, field, stream);
  }

 private:
  void run(const Sides& sides, bool is_forward, const void* from, void* to, Stream stream) {
    const ContextScope scope(static_cast<CUstream>(stream));
    std::unique_lock lock(mutex_);
    CufftPlan& kept =
        plans_.try_emplace({scope.id(), sides, is_forward}, sides, is_forward).first->second;
    lock.unlock();
    kept.run(from, to, static_cast<CUstream>(stream));
  }

  std::mutex mutex_;
  std::map<std::tuple<uint64_t, Sides, bool>, CufftPlan> plans_;
};

}  // namespace

Fft& cufft() {
  static auto& instance = *new Cufft;
  return instance;
}

}  // namespace smmforge
