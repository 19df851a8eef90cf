// The stand-in for cuSOLVER. As that for cuBLAS, it shares the stand-in driver's library and queue.
// It spoils whatever the real one may spoil, and gives complex eigenvectors arbitrary phases.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "tests/driver/libraries.hpp"

namespace standin {
namespace {

struct CusolverHandle {
  CUcontext context;
  CUstream stream = nullptr;
};

constexpr size_t kSolverDeviceBytes = 4096;
constexpr size_t kSolverHostBytes = 64;

using Wide = std::complex<double>;

// A Hermitian matrix that is read from a lower triangle.
struct Hermitian {
  Hermitian(int kind, void* data, int64_t side, int64_t stride)
      : n(side), is_complex_(kind == 5), data_(static_cast<double*>(data)), stride_(stride) {
    values_.resize(n * n);
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t i = j; i < n; ++i) {
        (*this)(i, j) = {*given(i, j), is_complex_ ? given(i, j)[1] : 0};
        (*this)(j, i) = std::conj((*this)(i, j));
      }
    }
  }

  Wide& operator()(int64_t i, int64_t j) { return values_[i + j * n]; }

  void write(int64_t i, int64_t j, Wide value) const {
    given(i, j)[0] = value.real();
    if (is_complex_) given(i, j)[1] = value.imag();
  }

  Wide any_phase(int64_t j) const {
    return is_complex_ ? std::polar(1.0, static_cast<double>(j + 1)) : -1.0;
  }

  int64_t n;

 private:
  double* given(int64_t i, int64_t j) const {
    return data_ + (i + j * stride_) * (is_complex_ ? 2 : 1);
  }

  bool is_complex_;
  double* data_;
  int64_t stride_;
  std::vector<Wide> values_;
};

int factorise(Hermitian a) {
  for (int64_t j = 0; j < a.n; ++j) {
    for (int64_t i = j; i < a.n; ++i) {
      for (int64_t l = 0; l < j; ++l) a(i, j) -= a(i, l) * std::conj(a(j, l));
      if (i == j && a(j, j).real() <= 0) return static_cast<int>(j + 1);
      a(i, j) = i == j ? std::sqrt(a(j, j).real()) : a(i, j) / a(j, j);
      a.write(j, i, NAN);
      a.write(i, j, a(i, j));
    }
  }
  return 0;
}

// This is Jacobi's method.
int find_eigenvectors(Hermitian a, double* eigenvalues) {
  const int64_t n = a.n;
  std::vector<Wide> v(n * n);
  for (int64_t j = 0; j < n; ++j) v[j + j * n] = a.any_phase(j);
  const auto turn = [](Wide& x, Wide& y, double cosine, Wide sine) {
    std::tie(x, y) = std::pair(cosine * x - std::conj(sine) * y, sine * x + cosine * y);
  };
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = 0; i < n; ++i) a(i, j) *= std::conj(a.any_phase(i)) * a.any_phase(j);
  }
  for (int64_t pair = 0; pair < 12 * n * n; ++pair) {
    const int64_t p = pair / n % n;
    const int64_t q = pair % n;
    const double size = std::abs(a(p, q));
    if (p >= q || size < 1e-150) continue;
    const double angle = std::atan(2 * size / (a(q, q) - a(p, p)).real()) / 2;
    const Wide sine = std::sin(angle) * a(p, q) / size;
    for (int64_t i = 0; i < n; ++i) {
      turn(a(i, p), a(i, q), std::cos(angle), sine);
      turn(v[i + p * n], v[i + q * n], std::cos(angle), sine);
    }
    for (int64_t i = 0; i < n; ++i) turn(a(p, i), a(q, i), std::cos(angle), std::conj(sine));
    a(p, q) = a(q, p) = 0;
  }
  std::vector<int64_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int64_t j) { return a(j, j).real(); });
  for (int64_t j = 0; j < n; ++j) {
    eigenvalues[j] = a(order[j], order[j]).real();
    for (int64_t i = 0; i < n; ++i) a.write(i, j, v[i + order[j] * n]);
  }
  return 0;
}

struct Workspaces {
  void* device;
  size_t device_bytes;
  void* host;
  size_t host_bytes;
};

int tell_workspaces(size_t* device_bytes, size_t* host_bytes) {
  *device_bytes = kSolverDeviceBytes;
  *host_bytes = kSolverHostBytes;
  return 0;
}

// The results are values of cusolverStatus_t.
int solve(const char* name, void* erased, bool is_valid, Workspaces room, int* info,
          const std::function<int()>& work) {
  const auto* handle = static_cast<CusolverHandle*>(erased);
  return library_call(name, [&] {
    if (handle->context != current) return 1;
    if (!is_valid || room.device_bytes < kSolverDeviceBytes || room.host_bytes < kSolverHostBytes)
      return 3;
    const auto step = [=] {
      std::memset(room.device, 0xFF, room.device_bytes);
      std::memset(room.host, 0xFF, room.host_bytes);
      *info = work();
    };
    return enqueue(handle->stream, step) == CUDA_SUCCESS ? 0 : 6;
  });
}

}  // namespace
}  // namespace standin

extern "C" {

int cusolverDnCreate(void** handle) {
  return standin::library_call(__func__, [&] {
    static auto& handles = *new std::deque<standin::CusolverHandle>;
    *handle = &handles.emplace_back(standin::CusolverHandle{standin::current});
    return 0;
  });
}

int cusolverDnCreateParams(void** options) {
  *options = options;
  return 0;
}

int cusolverDnSetStream(void* handle, CUstream stream) {
  static_cast<standin::CusolverHandle*>(handle)->stream = stream;
  return 0;
}

int cusolverDnXpotrf_bufferSize(void* /*handle*/, void* /*options*/, int /*triangle*/,
                                int64_t /*n*/, int /*kind*/, const void* /*a*/, int64_t /*stride*/,
                                int /*arithmetic*/, size_t* device_bytes, size_t* host_bytes) {
  return standin::tell_workspaces(device_bytes, host_bytes);
}

int cusolverDnXpotrf(void* handle, void* /*options*/, int triangle, int64_t n, int kind, void* a,
                     int64_t stride, int arithmetic, void* device, size_t device_bytes, void* host,
                     size_t host_bytes, int* info) {
  return standin::solve(__func__, handle, triangle == 0 && stride >= n && kind == arithmetic,
                        {device, device_bytes, host, host_bytes}, info, [=] {
                          return standin::factorise({kind, a, n, stride});
                        });
}

int cusolverDnXsyevd_bufferSize(void* /*handle*/, void* /*options*/, int /*job*/, int /*triangle*/,
                                int64_t /*n*/, int /*kind*/, const void* /*a*/, int64_t /*stride*/,
                                int /*value_kind*/, const void* /*values*/, int /*arithmetic*/,
                                size_t* device_bytes, size_t* host_bytes) {
  return standin::tell_workspaces(device_bytes, host_bytes);
}

int cusolverDnXsyevd(void* handle, void* /*options*/, int job, int triangle, int64_t n, int kind,
                     void* a, int64_t stride, int value_kind, double* values, int arithmetic,
                     void* device, size_t device_bytes, void* host, size_t host_bytes, int* info) {
  const bool is_valid =
      job == 1 && triangle == 0 && stride >= n && value_kind == 1 && kind == arithmetic;
  return standin::solve(__func__, handle, is_valid, {device, device_bytes, host, host_bytes}, info,
                        [=] {
                          return standin::find_eigenvectors({kind, a, n, stride}, values);
                        });
}
}
