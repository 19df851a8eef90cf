// smmforge.h for C++17 and later: an owning context, element types from pointers, and exceptions.
#pragma once

#include <complex>
#include <memory>
#include <stdexcept>
#include <type_traits>

#include "smmforge.h"

namespace smmforge {

class Error : public std::runtime_error {
 public:
  explicit Error(smmforge_status status)
      : std::runtime_error(smmforge_last_error()), status_(status) {}
  smmforge_status status() const { return status_; }

 private:
  smmforge_status status_;
};

inline void check(smmforge_status status) {
  if (status != SMMFORGE_OK) throw Error(status);
}

template <class T>
constexpr smmforge_type type_of() {
  if constexpr (std::is_same_v<T, double>) {
    return SMMFORGE_F64;
  } else if constexpr (std::is_same_v<T, float>) {
    return SMMFORGE_F32;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return SMMFORGE_C64;
  } else {
    static_assert(std::is_same_v<T, std::complex<double>>, "unsupported element type");
    return SMMFORGE_C128;
  }
}

template <class T>
struct Product {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  smmforge_layout b_layout = SMMFORGE_B_NORMAL;
  int64_t index_base = 0;
  T alpha = T(1);

  // Points into this object.
  smmforge_product view() const {
    return {sizeof(smmforge_product), m, n, k, type_of<T>(), b_layout, index_base, &alpha};
  }
};

class Context {
 public:
  explicit Context(smmforge_backend backend = SMMFORGE_BACKEND_DEFAULT, int threads = 0) {
    const smmforge_options options{sizeof options, backend, threads};
    smmforge_context* created = nullptr;
    check(smmforge_create(&options, &created));
    handle_.reset(created);
  }

  smmforge_context* get() const { return handle_.get(); }

  template <class T>
  smmforge_source multiply_stack(const Product<T>& product, const int32_t* stack, int64_t count,
                                 const T* a, const T* b, T* c, void* stream = nullptr) const {
    const smmforge_product view = product.view();
    smmforge_source source{};
    check(smmforge_multiply_stack(get(), &view, stack, count, a, b, c, stream, &source));
    return source;
  }

  template <class T>
  smmforge_source prepare(const Product<T>& product, void* stream = nullptr) const {
    const smmforge_product view = product.view();
    smmforge_source source{};
    check(smmforge_prepare_stack(get(), &view, stream, &source));
    return source;
  }

 private:
  std::unique_ptr<smmforge_context, void (*)(smmforge_context*)> handle_{nullptr, smmforge_destroy};
};

}  // namespace smmforge
