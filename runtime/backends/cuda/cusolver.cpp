#include "runtime/backends/cuda/cusolver.hpp"

#include "generator/core/error.hpp"
#include "runtime/backends/cuda/cublas.hpp"
#include "runtime/backends/cuda/memory.hpp"
#include "runtime/backends/cuda/transfers.hpp"
#include "runtime/backends/slot_table.hpp"
#include "runtime/core/jit/background.hpp"
#include "runtime/core/nvidia_library.hpp"

namespace smmforge {
namespace {

// Each CUDA context has one handle, and its calls take turns. The functions are declared here, so
// that the build needs no cuSOLVER headers.
class CusolverHandle {
 public:
  bool open() {
    std::call_once(opening_, [&] {
      const NvidiaLibrary library(NvidiaLibrary::Name::kCusolver,
                                  [&](const NvidiaLibrary& candidate) { return start(candidate); });
      is_installed_ = library.is_loaded();
    });
    return handle_ != nullptr;
  }

  std::atomic<bool> queued = false;

  bool cholesky(Type type, int64_t n, DenseOperand<void> a, CUstream stream) {
    const int kind = kind_of(type);
    return run(potrf_size_, potrf_, stream, kLower, n, kind, a.data, a.stride, kind);
  }

  bool diagonalise(Type type, int64_t n, DenseOperand<void> a, void* values, CUstream stream) {
    const int kind = kind_of(type);
    return run(syevd_size_, syevd_, stream, kWithVectors, kLower, n, kind, a.data, a.stride,
               kind_of(Type::kF64), values, kind);
  }

 private:
  // These are values of cublasFillMode_t, cusolverEigMode_t and cudaDataType.
  static constexpr int kLower = 0;
  static constexpr int kWithVectors = 1;
  static int kind_of(Type type) { return is_complex(type) ? 5 : 1; }

  // A routine of the 64-bit interface comes with a query for its workspaces on the device and on
  // the host. Both begin with the handle, the options and the routine's own arguments.
  template <class... Own>
  using Query = int(void*, void*, Own..., size_t*, size_t*);
  template <class... Own>
  using Solver = int(void*, void*, Own..., void*, size_t, void*, size_t, int*);

  template <class ItsQuery, class ItsSolver, class... Own>
  bool run(ItsQuery* const& query, ItsSolver* const& solver, CUstream stream, Own... own) {
    if (!open()) {
      fail(Code::kUnavailable, "{}",
           is_installed_
               ? "cuSOLVER did not start"
               : "cuSOLVER was not found; install nvidia-cusolver or set SMMFORGE_CUSOLVER");
    }
    const std::lock_guard lock(mutex_);
    must(set_stream_(handle_, stream));
    size_t device_bytes = 0;
    size_t host_bytes = 0;
    must(query(handle_, options_, own..., &device_bytes, &host_bytes));
    const Buffer on_device = allocate_on_gpu(device_bytes, Lifetime::kCall, stream);
    std::vector<std::byte> on_host(std::max<size_t>(host_bytes, 1));
    const Buffer outcome = allocate_on_gpu(sizeof(int), Lifetime::kCall, stream);
    const int status = solver(handle_, options_, own..., on_device.as(), device_bytes,
                              on_host.data(), host_bytes, outcome.as<int>());
    synchronize_stream(stream);
    must(status);
    int info = 0;
    check(cuda().copy_to_host(&info, device_address(outcome.as()), sizeof info, stream),
          "download");
    synchronize_stream(stream);
    return info == 0;
  }

  static void must(int status) {
    constexpr int kAllocationFailed = 2;
    if (status != 0)
      fail(status == kAllocationFailed ? Code::kOutOfMemory : Code::kDeviceError,
           "cuSOLVER failed with status {}", status);
  }

  bool start(const NvidiaLibrary& library) {
    int (*create)(void**) = nullptr;
    int (*create_options)(void**) = nullptr;
    const bool whole = library.find(create, "cusolverDnCreate") &&
                       library.find(create_options, "cusolverDnCreateParams") &&
                       library.find(set_stream_, "cusolverDnSetStream") &&
                       library.find(potrf_size_, "cusolverDnXpotrf_bufferSize") &&
                       library.find(potrf_, "cusolverDnXpotrf") &&
                       library.find(syevd_size_, "cusolverDnXsyevd_bufferSize") &&
                       library.find(syevd_, "cusolverDnXsyevd");
    const RelaxedCapture relaxed;
    void* made = nullptr;
    if (whole && create(&made) == 0 && create_options(&options_) == 0) handle_ = made;
    return handle_ != nullptr;
  }

  std::once_flag opening_;
  std::mutex mutex_;
  bool is_installed_ = false;
  void* handle_ = nullptr;
  void* options_ = nullptr;
  int (*set_stream_)(void*, void*) = nullptr;
  Query<int, int64_t, int, const void*, int64_t, int>* potrf_size_ = nullptr;
  Solver<int, int64_t, int, void*, int64_t, int>* potrf_ = nullptr;
  Query<int, int, int64_t, int, const void*, int64_t, int, const void*, int>* syevd_size_ = nullptr;
  Solver<int, int, int64_t, int, void*, int64_t, int, void*, int>* syevd_ = nullptr;
};

class Cusolver final : public Lapack {
 public:
  bool open(Stream stream) override {
    const ContextScope scope(static_cast<CUstream>(stream));
    return cublas().open(stream) && handle_in(scope).open();
  }

  void open_in_background(Stream given) override {
    auto* const stream = static_cast<CUstream>(given);
    CusolverHandle& handle = handle_in(ContextScope(stream));
    if (handle.queued.exchange(true)) return;
    ++opening_;
    run_in_background([this, stream, &handle] {
      try {
        if (open(stream)) load_usual_kernels(stream);
      } catch (const std::exception&) {
        handle.queued = false;  // The first real call will meet the same failure and report it.
      }
      --opening_;
    });
  }

  bool is_opening() const override { return opening_ > 0; }

  void multiply(const DenseProduct& product, Stream stream) override {
    in_cublas(&Blas::multiply, product, stream);
  }

  void apply(const TriangularProduct& product, Stream stream) override {
    in_cublas(&Blas::apply, product, stream);
  }

  bool cholesky(Type type, int64_t n, DenseOperand<void> a, Stream given) override {
    auto* const stream = static_cast<CUstream>(given);
    const ContextScope scope(stream);
    return handle_in(scope).cholesky(type, n, a, stream);
  }

  bool diagonalise(Type type, int64_t n, DenseOperand<void> a, double* values,
                   Stream given) override {
    auto* const stream = static_cast<CUstream>(given);
    const ContextScope scope(stream);
    return handle_in(scope).diagonalise(type, n, a, values, stream);
  }

 private:
  template <class Product>
  static void in_cublas(void (Blas::*routine)(const Product&, Stream), Product product,
                        Stream stream) {
    if (!cublas().open(stream))
      fail(Code::kUnavailable, "cuBLAS is not there; install nvidia-cublas or set SMMFORGE_CUBLAS");
    const Buffer workspace =
        allocate_on_gpu(cublas().workspace_bytes(), Lifetime::kCall, static_cast<CUstream>(stream));
    product.workspace = workspace.as();
    (cublas().*routine)(product, stream);
  }

  // The libraries load a kernel at its first use, so a small problem is run ahead of the caller's.
  // Its matrix is positive definite, and has no structure that would let a solver skip a stage.
  void load_usual_kernels(CUstream stream) {
    constexpr int64_t kSide = 384;
    const Buffer memory =
        allocate_on_gpu(2 * kSide * kSide * sizeof(double), Lifetime::kCall, stream);
    const Fill fill = [](void* to, size_t first, size_t count) {
      for (size_t e = first; e < first + count; ++e) {
        const size_t row = e % kSide;
        const size_t col = e / kSide % kSide;
        static_cast<double*>(to)[e - first] =
            static_cast<double>(row == col ? 8 * kSide + row : row * col % 7);
      }
    };
    upload_to_gpu(memory.as(), 2 * kSide * kSide, sizeof(double), fill, stream);
    const DenseOperand<void> a{memory.as(), kSide};
    const DenseOperand<void> b{memory.as<double>() + kSide * kSide, kSide};
    cholesky(Type::kF64, kSide, a, stream);
    apply({.type = Type::kF64,
           .m = kSide,
           .n = kSide,
           .inverted = true,
           .t = {a.data, kSide},
           .b = b},
          stream);
    diagonalise(Type::kF64, kSide, a, static_cast<double*>(b.data), stream);
  }

  CusolverHandle& handle_in(const ContextScope& scope) {
    return handles_.find({{}, {}, scope.id()}, [] { return std::make_unique<CusolverHandle>(); });
  }

  SlotTable<CusolverHandle> handles_;
  std::atomic<int> opening_ = 0;
};

}  // namespace

Lapack& cusolver() {
  static auto& instance = *new Cusolver;
  return instance;
}

}  // namespace smmforge
