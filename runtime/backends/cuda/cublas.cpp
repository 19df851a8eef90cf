#include "runtime/backends/cuda/cublas.hpp"

#include <dlfcn.h>

#include "generator/core/error.hpp"
#include "runtime/backends/cuda/driver.hpp"
#include "runtime/backends/slot_table.hpp"

namespace smmforge {
namespace {

// One for each CUDA context. The declarations are our own, so the build needs no cuBLAS headers.
class Cublas {
 public:
  static Cublas& of(const ContextScope& scope) {
    static auto& known = *new SlotTable<Cublas>;
    return known.find({{}, {}, scope.id()}, [] { return std::make_unique<Cublas>(); });
  }

  bool open() {
    std::call_once(opening_, [&] {
      for (const std::string& file : cuda_library_candidates("SMMFORGE_CUBLAS", "libcublas")) {
        if (void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
            library != nullptr && start(library))
          return;
      }
    });
    return handle_ != nullptr;
  }

  void multiply(const DenseProduct& p, Stream stream) {
    const Gemm gemm = gemms_.at(static_cast<int>(p.type));
    const std::lock_guard lock(mutex_);
    must(set_stream_(handle_, stream));
    must(set_workspace_(handle_, p.workspace, kCublasWorkspaceBytes));
    with_type(p.type, [&]<class T>(T) {
      constexpr int kAsItIs = 0;
      alignas(16) const T one = 1;
      alignas(16) const T zero = 0;
      must(gemm(handle_, kAsItIs, kAsItIs, p.m, p.n, p.k, &one, p.a, p.a_stride, p.b, p.b_stride,
                &zero, p.c, p.c_stride));
    });
  }

 private:
  using Gemm = int (*)(void*, int, int, int64_t, int64_t, int64_t, const void*, const void*,
                       int64_t, const void*, int64_t, const void*, void*, int64_t);

  static void must(int status) {
    constexpr int kAllocationFailed = 3;
    if (status != 0)
      fail(status == kAllocationFailed ? Code::kOutOfMemory : Code::kDeviceError,
           "cuBLAS failed with status {}", status);
  }

  bool start(void* library) {
    const auto find = [&]<class Function>(Function*& function, const std::string& name) {
      return (function = reinterpret_cast<Function*>(dlsym(library, name.c_str()))) != nullptr;
    };
    int (*create)(void**) = nullptr;
    bool whole = find(create, "cublasCreate_v2") && find(set_stream_, "cublasSetStream_v2") &&
                 find(set_workspace_, "cublasSetWorkspace_v2");
    for (size_t type = 0; type < gemms_.size(); ++type)
      whole = whole && find(gemms_.at(type), text("cublas{}gemm_v2_64", "DSCZ"[type]));
    const RelaxedCapture relaxed;
    void* made = nullptr;
    if (whole && create(&made) == 0) handle_ = made;
    return handle_ != nullptr;
  }

  std::once_flag opening_;
  std::mutex mutex_;
  void* handle_ = nullptr;
  int (*set_stream_)(void*, void*) = nullptr;
  int (*set_workspace_)(void*, void*, size_t) = nullptr;
  std::array<Gemm, kTypes.size()> gemms_{};
};

}  // namespace

bool open_cublas(Stream stream) {
  const ContextScope scope(static_cast<CUstream>(stream));
  return Cublas::of(scope).open();
}

void cublas_product(const DenseProduct& product, Stream stream) {
  const ContextScope scope(static_cast<CUstream>(stream));
  const RelaxedCapture relaxed;
  Cublas::of(scope).multiply(product, stream);
}

}  // namespace smmforge
