#include "runtime/backends/cuda/cublas.hpp"

#include "generator/core/error.hpp"
#include "runtime/backends/cuda/driver.hpp"
#include "runtime/backends/cuda/memory.hpp"
#include "runtime/backends/slot_table.hpp"
#include "runtime/core/jit/background.hpp"
#include "runtime/core/nvidia_library.hpp"

namespace smmforge {
namespace {

constexpr size_t kWorkspaceBytes = 32 << 20;

// In its default mode, cuBLAS lets its environment variables replace the arithmetic with TF32 or an
// emulation. The pedantic mode forbids that, but may give up the tensor cores for doubles, so it is
// used only for a precision whose variable is set.
int math_mode_for(Type type) {
  constexpr int kDefault = 0;
  constexpr int kPedantic = 2;
  return cublas_is_told_to_approximate(is_double(type)) ? kPedantic : kDefault;
}

// Each CUDA context has one handle. The functions are declared here, so that the build needs no
// cuBLAS headers.
class CublasHandle {
 public:
  // `warm_up` runs after a successful start, before any other thread gets an answer.
  bool open(const std::function<void()>& warm_up = {}) {
    std::call_once(opening_, [&] {
      const NvidiaLibrary library(NvidiaLibrary::Name::kCublas,
                                  [&](const NvidiaLibrary& candidate) { return start(candidate); });
      if (handle_ != nullptr && warm_up) warm_up();
      tried = true;
    });
    return handle_ != nullptr;
  }

  std::atomic<bool> tried = false;
  std::atomic<bool> queued = false;

  void multiply(const DenseProduct& p, Stream stream) {
    const Gemms& gemms = gemms_.at(static_cast<int>(p.type));
    const std::lock_guard lock(mutex_);
    prepare(p.type, p.workspace, stream);
    const int op_a = p.a.operation();
    const int op_b = p.b.operation();
    with_type(p.type, [&]<class T>(T) {
      alignas(16) const T alpha = narrowed<T>(p.alpha);
      alignas(16) const T beta = narrowed<T>(p.beta);
      must(p.count == 1
               ? gemms.single(handle_, op_a, op_b, p.m, p.n, p.k, &alpha, p.a.data, p.a.stride,
                              p.b.data, p.b.stride, &beta, p.c.data, p.c.stride)
               : gemms.batched(handle_, op_a, op_b, p.m, p.n, p.k, &alpha, p.a.data, p.a.stride,
                               p.a.batch_stride, p.b.data, p.b.stride, p.b.batch_stride, &beta,
                               p.c.data, p.c.stride, p.c.batch_stride, p.count));
    });
  }

  // A real routine reads the first half of alpha. trmm works in place if its result is its operand.
  void apply(const TriangularProduct& p, Stream stream) {
    const Triangulars& routines = triangulars_.at(is_complex(p.type) ? 1 : 0);
    const std::lock_guard lock(mutex_);
    prepare(p.type, p.workspace, stream);
    alignas(16) const std::complex<double> alpha = p.alpha;
    const auto run = [&](auto* routine, auto... result) {
      must(routine(handle_, static_cast<int>(p.side), static_cast<int>(p.triangle), p.t.operation(),
                   static_cast<int>(p.unit_diagonal), p.m, p.n, &alpha, p.t.data, p.t.stride,
                   p.b.data, p.b.stride, result...));
    };
    p.inverted ? run(routines.solve) : run(routines.multiply, p.b.data, p.b.stride);
  }

 private:
  void prepare(Type type, void* workspace, Stream stream) {
    must(set_stream_(handle_, stream));
    must(set_workspace_(handle_, workspace, kWorkspaceBytes));
    must(set_math_mode_(handle_, gemms_.at(static_cast<int>(type)).math_mode));
  }

  struct Triangulars {
    int (*solve)(void*, int, int, int, int, int64_t, int64_t, const void*, const void*, int64_t,
                 void*, int64_t);
    int (*multiply)(void*, int, int, int, int, int64_t, int64_t, const void*, const void*, int64_t,
                    const void*, int64_t, void*, int64_t);
  };

  struct Gemms {
    int (*single)(void*, int, int, int64_t, int64_t, int64_t, const void*, const void*, int64_t,
                  const void*, int64_t, const void*, void*, int64_t);
    int (*batched)(void*, int, int, int64_t, int64_t, int64_t, const void*, const void*, int64_t,
                   int64_t, const void*, int64_t, int64_t, const void*, void*, int64_t, int64_t,
                   int64_t);
    int math_mode;
  };

  static void must(int status) {
    constexpr int kAllocationFailed = 3;
    if (status != 0)
      fail(status == kAllocationFailed ? Code::kOutOfMemory : Code::kDeviceError,
           "cuBLAS failed with status {}", status);
  }

  bool start(const NvidiaLibrary& library) {
    int (*create)(void**) = nullptr;
    bool whole = library.find(create, "cublasCreate_v2") &&
                 library.find(set_stream_, "cublasSetStream_v2") &&
                 library.find(set_workspace_, "cublasSetWorkspace_v2") &&
                 library.find(set_math_mode_, "cublasSetMathMode");
    for (size_t type = 0; type < gemms_.size(); ++type) {
      gemms_.at(type).math_mode = math_mode_for(static_cast<Type>(type));
      whole = whole &&
              library.find(gemms_.at(type).single, text("cublas{}gemm_v2_64", "DSCZ"[type])) &&
              library.find(gemms_.at(type).batched,
                           text("cublas{}gemmStridedBatched_64", "DSCZ"[type]));
    }
    for (size_t i = 0; i < triangulars_.size(); ++i) {
      whole = whole &&
              library.find(triangulars_.at(i).solve, text("cublas{}trsm_v2_64", "DZ"[i])) &&
              library.find(triangulars_.at(i).multiply, text("cublas{}trmm_v2_64", "DZ"[i]));
    }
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
  int (*set_math_mode_)(void*, int) = nullptr;
  std::array<Gemms, kTypes.size()> gemms_{};
  std::array<Triangulars, 2> triangulars_{};  // real and complex
};

// cuBLAS loads a kernel at its first use, so a small product is run ahead of the caller's.
void load_kernels(CublasHandle& handle, Type type, CUstream stream) {
  constexpr int64_t kSide = 256;
  const Buffer workspace = allocate_on_gpu(kWorkspaceBytes, Lifetime::kCall, stream);
  const size_t bytes = kSide * kSide * size_of(type);
  const Buffer values = allocate_on_gpu(2 * bytes, Lifetime::kCall, stream);
  check(cuda().fill(device_address(values.as()), 0, bytes, stream), "clear GPU memory");
  handle.multiply({.type = type,
                   .m = kSide,
                   .n = kSide,
                   .k = kSide,
                   .a = {values.as(), kSide},
                   .b = {values.as(), kSide},
                   .c = {values.as<char>() + bytes, kSide},
                   .workspace = workspace.as()},
                  stream);
}

class Cublas final : public Blas {
 public:
  bool open(Stream stream) override {
    const ContextScope scope(static_cast<CUstream>(stream));
    return handle_in(scope).open();
  }

  bool has_tried_to_open(Stream stream) override {
    return handle_in(ContextScope(static_cast<CUstream>(stream))).tried;
  }

  void open_in_background(Type type, Stream given) override {
    auto* const stream = static_cast<CUstream>(given);
    CublasHandle& handle = handle_in(ContextScope(stream));
    if (handle.queued.exchange(true)) return;
    run_in_background([type, stream, &handle] {
      try {
        const ContextScope scope(stream);
        handle.open([&] { load_kernels(handle, type, stream); });
      } catch (const std::exception&) {
        handle.queued = false;  // A later product will ask again.
      }
    });
  }

  size_t workspace_bytes() const override { return kWorkspaceBytes; }

  void multiply(const DenseProduct& product, Stream stream) override {
    const ContextScope scope(static_cast<CUstream>(stream));
    const RelaxedCapture relaxed;
    handle_in(scope).multiply(product, stream);
  }

  void apply(const TriangularProduct& product, Stream stream) override {
    const ContextScope scope(static_cast<CUstream>(stream));
    handle_in(scope).apply(product, stream);
  }

 private:
  CublasHandle& handle_in(const ContextScope& scope) {
    return handles_.find({{}, {}, scope.id()}, [] { return std::make_unique<CublasHandle>(); });
  }

  SlotTable<CublasHandle> handles_;
};

}  // namespace

Blas& cublas() {
  static auto& instance = *new Cublas;
  return instance;
}

}  // namespace smmforge
