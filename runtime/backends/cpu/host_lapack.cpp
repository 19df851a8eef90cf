#include "runtime/backends/cpu/host_lapack.hpp"

#include <dlfcn.h>

#include <mutex>

#include "generator/core/error.hpp"

namespace smmforge {
namespace {

// Returns the place to look for LAPACK's symbols, if there is one.
std::optional<void*> find_lapack() {
  if (dlsym(RTLD_DEFAULT, "dsyevd_") != nullptr) return RTLD_DEFAULT;
  void* const system = dlopen("liblapack.so.3", RTLD_NOW | RTLD_LOCAL);
  return system != nullptr ? std::optional(system) : std::nullopt;
}

// Fortran takes each argument by its address. An array is already one.
template <class T>
const void* by_address(const T& argument) {
  if constexpr (std::is_pointer_v<T>) {
    return argument;
  } else {
    return &argument;
  }
}

int lapack_int(int64_t number) {
  if (number > INT32_MAX) refuse("a size of {} is too large for LAPACK's integers", number);
  return static_cast<int>(number);
}

char letter_for(const DenseOperand<const void>& operand) { return "NTC"[operand.operation()]; }

class HostLapack final : public Lapack {
 public:
  bool open(Stream /*stream*/) override { return library().has_value(); }

  void multiply(const DenseProduct& p, Stream /*stream*/) override {
    call(p.type, "gemm", letter_for(p.a), letter_for(p.b), lapack_int(p.m), lapack_int(p.n),
         lapack_int(p.k), p.alpha, p.a.data, lapack_int(p.a.stride), p.b.data,
         lapack_int(p.b.stride), p.beta, p.c.data, lapack_int(p.c.stride));
  }

  void apply(const TriangularProduct& p, Stream /*stream*/) override {
    call(p.type, p.inverted ? "trsm" : "trmm", p.side == Side::kLeft ? 'L' : 'R',
         p.triangle == Triangle::kLower ? 'L' : 'U', letter_for(p.t), p.unit_diagonal ? 'U' : 'N',
         lapack_int(p.m), lapack_int(p.n), p.alpha, p.t.data, lapack_int(p.t.stride), p.b.data,
         lapack_int(p.b.stride));
  }

  bool cholesky(Type type, int64_t n, DenseOperand<void> a, Stream /*stream*/) override {
    int info = 0;
    call(type, "potrf", 'L', lapack_int(n), a.data, lapack_int(a.stride), &info);
    return info == 0;
  }

  // The workspaces have the least sizes that LAPACK asks for, and room for its blocked code.
  bool diagonalise(Type type, int64_t n, DenseOperand<void> a, double* values,
                   Stream /*stream*/) override {
    const int real_count = lapack_int(1 + 2 * n * (n + 64));
    const int complex_count = is_complex(type) ? lapack_int(n * (n + 128)) : 0;
    const int integer_count = lapack_int(3 + 5 * n);
    std::vector<double> reals(real_count);
    std::vector<std::complex<double>> complexes(complex_count);
    std::vector<int> integers(integer_count);
    int info = 0;
    const auto solve = [&](const char* name, auto... more_work) {
      call(type, name, 'V', 'L', lapack_int(n), a.data, lapack_int(a.stride), values, more_work...,
           reals.data(), real_count, integers.data(), integer_count, &info);
    };
    is_complex(type) ? solve("heevd", complexes.data(), complex_count) : solve("syevd");
    return info == 0;
  }

 private:
  static const std::optional<void*>& library() {
    static const std::optional<void*> found = find_lapack();
    return found;
  }

  // A real routine reads the first half of a complex factor. The lengths of up to four letters
  // follow the arguments. Not every BLAS may be called from several threads, so calls take turns.
  template <class... Arguments>
  void call(Type type, const char* name, const Arguments&... arguments) {
    const std::string symbol = text("{}{}_", is_complex(type) ? 'z' : 'd', name);
    const std::optional<void*>& place = library();
    void* const function = place ? dlsym(*place, symbol.c_str()) : nullptr;
    if (function == nullptr)
      fail(Code::kUnavailable, "dense algebra on the CPU needs LAPACK; install liblapack.so.3");
    const std::lock_guard lock(mutex_);
    using Routine = void(decltype(by_address(arguments))..., size_t, size_t, size_t, size_t);
    reinterpret_cast<Routine*>(function)(by_address(arguments)..., 1, 1, 1, 1);
  }

  std::mutex mutex_;
};

}  // namespace

Lapack& host_lapack() {
  static auto& instance = *new HostLapack;
  return instance;
}

}  // namespace smmforge
