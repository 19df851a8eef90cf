// The stand-in for cuBLAS. It shares the stand-in driver's library and queue, so its products run
// in stream order, can be captured in graphs, and are counted and made to fail as control.hpp says.
#include <algorithm>
#include <complex>
#include <cstring>

#include "tests/driver/control.hpp"
#include "tests/driver/libraries.hpp"

namespace standin {
namespace {

// These are values of cublasStatus_t.
constexpr int kNotInitialised = 1;
constexpr int kInvalidValue = 7;
constexpr int kExecutionFailed = 13;

struct CublasHandle {
  CUcontext context;
  CUstream stream = nullptr;
  void* workspace = nullptr;
  size_t workspace_bytes = 0;
  int math_mode = -1;
};

int last_math_mode = -1;

template <class T>
struct GemmOperand {
  T* data;
  int64_t stride;
  int64_t batch_stride;
  int operation = 0;  // It is a value of cublasOperation_t.

  T& at(int64_t matrix, int64_t row, int64_t col) const {
    return data[matrix * batch_stride + (operation != 0 ? col + row * stride : row + col * stride)];
  }
  auto get(int64_t matrix, int64_t row, int64_t col) const {
    return operation == 2 ? conjugate(at(matrix, row, col)) : at(matrix, row, col);
  }
  bool holds(int64_t rows, int64_t cols) const {
    return stride >= std::max<int64_t>(1, operation != 0 ? cols : rows);
  }
};

template <class T>
int gemm(const char* name, const CublasHandle* handle, int64_t m, int64_t n, int64_t k, T alpha,
         GemmOperand<const T> a, GemmOperand<const T> b, T beta, GemmOperand<T> c, int64_t count) {
  return library_call(name, [&] {
    if (handle->context != current) return kNotInitialised;
    if (!a.holds(m, k) || !b.holds(k, n) || !c.holds(m, n)) return kInvalidValue;
    // Without a workspace, cuBLAS does not promise the same bits in every run.
    if (handle->workspace == nullptr) return kInvalidValue;
    last_math_mode = handle->math_mode;
    const auto work = [=, given = *handle] {
      // A workspace that is too short, or that overlaps an operand, shows here.
      std::memset(given.workspace, 0xFF, given.workspace_bytes);
      for (int64_t matrix = 0; matrix < count; ++matrix) {
        for (int64_t element = 0; element < m * n; ++element) {
          const int64_t row = element % m;
          const int64_t col = element / m;
          T sum = 0;
          for (int64_t l = 0; l < k; ++l) sum += a.get(matrix, row, l) * b.get(matrix, l, col);
          T& result = c.at(matrix, row, col);
          result = beta == T(0) ? alpha * sum : alpha * sum + beta * result;
        }
      }
    };
    return enqueue(handle->stream, work) == CUDA_SUCCESS ? 0 : kExecutionFailed;
  });
}

struct TriangularKind {
  int side;
  int triangle;
  int unit_diagonal;
  bool inverted;
};

// A product from the right is the transpose of one from the left. Each line of b is done in the
// order in which a solve finds its unknowns, and a product in the opposite order.
template <class T>
void apply_triangle(TriangularKind kind, int64_t m, int64_t n, T alpha, GemmOperand<const T> t,
                    GemmOperand<T> b) {
  const bool from_right = kind.side == 1;
  if (from_right) {
    std::swap(m, n);
    b.operation = 1;
  }
  const auto factor = [&](int64_t i, int64_t j) {
    if (i == j && kind.unit_diagonal == 1) return T(1);
    return from_right ? t.get(0, j, i) : t.get(0, i, j);
  };
  const bool is_lower = ((kind.triangle == 0) != (t.operation != 0)) != from_right;
  for (int64_t element = 0; element < m * n; ++element) {
    const int64_t line = element / m;
    const int64_t i = is_lower == kind.inverted ? element % m : m - 1 - element % m;
    T others = 0;
    for (int64_t j = is_lower ? 0 : i + 1; j < (is_lower ? i : m); ++j)
      others += factor(i, j) * b.at(0, j, line);
    T& x = b.at(0, i, line);
    x = kind.inverted ? (alpha * x - others) / factor(i, i) : alpha * (factor(i, i) * x + others);
  }
}

template <class T>
int triangular(const char* name, void* erased, TriangularKind kind, int64_t m, int64_t n, T alpha,
               GemmOperand<const T> t, GemmOperand<T> b) {
  const auto* handle = static_cast<CublasHandle*>(erased);
  return library_call(name, [&] {
    if (handle->context != current) return kNotInitialised;
    const int64_t side = kind.side == 1 ? n : m;
    if (!t.holds(side, side) || !b.holds(m, n) || handle->workspace == nullptr)
      return kInvalidValue;
    const auto work = [=] { apply_triangle(kind, m, n, alpha, t, b); };
    return enqueue(handle->stream, work) == CUDA_SUCCESS ? 0 : kExecutionFailed;
  });
}

}  // namespace
}  // namespace standin

extern "C" {

int cublasCreate_v2(void** handle) {
  return standin::library_call(__func__, [&] {
    if (standin::may_disturb() != CUDA_SUCCESS) return standin::kNotInitialised;
    static auto& handles = *new std::deque<standin::CublasHandle>;
    *handle = &handles.emplace_back(standin::CublasHandle{standin::current});
    return 0;
  });
}

// As in cuBLAS, this also forgets the workspace.
int cublasSetStream_v2(void* handle, CUstream stream) {
  return standin::library_call(__func__, [&] {
    static_cast<standin::CublasHandle*>(handle)->stream = stream;
    static_cast<standin::CublasHandle*>(handle)->workspace = nullptr;
    return 0;
  });
}

int cublasSetWorkspace_v2(void* handle, void* workspace, size_t bytes) {
  return standin::library_call(__func__, [&] {
    static_cast<standin::CublasHandle*>(handle)->workspace = workspace;
    static_cast<standin::CublasHandle*>(handle)->workspace_bytes = bytes;
    return 0;
  });
}

int cublasSetMathMode(void* handle, int mode) {
  return standin::library_call(__func__, [&] {
    static_cast<standin::CublasHandle*>(handle)->math_mode = mode;
    return 0;
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define STANDIN_GEMMS(LETTER, T)                                                                  \
  int cublas##LETTER##gemm_v2_64(void* handle, int op_a, int op_b, int64_t m, int64_t n,          \
                                 int64_t k, const T* alpha, const T* a, int64_t lda, const T* b,  \
                                 int64_t ldb, const T* beta, T* c, int64_t ldc) {                 \
    return standin::gemm<T>(__func__, static_cast<standin::CublasHandle*>(handle), m, n, k,       \
                            *alpha, {a, lda, 0, op_a}, {b, ldb, 0, op_b}, *beta, {c, ldc, 0}, 1); \
  }                                                                                               \
  int cublas##LETTER##gemmStridedBatched_64(                                                      \
      void* handle, int op_a, int op_b, int64_t m, int64_t n, int64_t k, const T* alpha,          \
      const T* a, int64_t lda, int64_t next_a, const T* b, int64_t ldb, int64_t next_b,           \
      const T* beta, T* c, int64_t ldc, int64_t next_c, int64_t count) {                          \
    return standin::gemm<T>(__func__, static_cast<standin::CublasHandle*>(handle), m, n, k,       \
                            *alpha, {a, lda, next_a, op_a}, {b, ldb, next_b, op_b}, *beta,        \
                            {c, ldc, next_c}, count);                                             \
  }

// The stand-in's trmm works only in place.
#define STANDIN_TRIANGULARS(LETTER, T)                                                           \
  int cublas##LETTER##trsm_v2_64(void* handle, int side, int triangle, int op, int unit,         \
                                 int64_t m, int64_t n, const T* alpha, const T* t, int64_t ldt,  \
                                 T* b, int64_t ldb) {                                            \
    return standin::triangular<T>(__func__, handle, {side, triangle, unit, true}, m, n, *alpha,  \
                                  {t, ldt, 0, op}, {b, ldb, 0});                                 \
  }                                                                                              \
  int cublas##LETTER##trmm_v2_64(void* handle, int side, int triangle, int op, int unit,         \
                                 int64_t m, int64_t n, const T* alpha, const T* t, int64_t ldt,  \
                                 const T* b, int64_t ldb, T* c, int64_t ldc) {                   \
    if (b != c || ldb != ldc) return standin::kInvalidValue;                                     \
    return standin::triangular<T>(__func__, handle, {side, triangle, unit, false}, m, n, *alpha, \
                                  {t, ldt, 0, op}, {c, ldc, 0});                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

STANDIN_TRIANGULARS(D, double)
STANDIN_TRIANGULARS(Z, std::complex<double>)
STANDIN_GEMMS(D, double)
STANDIN_GEMMS(S, float)
STANDIN_GEMMS(C, std::complex<float>)
STANDIN_GEMMS(Z, std::complex<double>)
}

int standin_cublas_math_mode() {
  const std::lock_guard lock(standin::state().mutex);
  return standin::last_math_mode;
}
