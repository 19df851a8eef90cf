// smmforge.h for C++17 and later: an owning context, element types from pointers, and exceptions.
#pragma once

#include <complex>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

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

template <class T>
struct Mixed {
  int64_t transpose_limit = 0;
  int64_t index_base = 0;
  T alpha = T(1);
  int32_t stride = 6;
  const int32_t* device_tasks = nullptr;
};

// Host arrays; see smmforge_block_index.
struct BlockIndex {
  std::vector<int32_t> row_sizes;
  std::vector<int32_t> col_sizes;
  std::vector<int32_t> blocks;
  int32_t index_base = 0;

  smmforge_block_index view(smmforge_type type) const {
    const auto length = [](const auto& values) { return static_cast<int64_t>(values.size()); };
    return {sizeof(smmforge_block_index),
            type,
            index_base,
            length(row_sizes),
            length(col_sizes),
            length(blocks) / 3,
            row_sizes.data(),
            col_sizes.data(),
            blocks.data()};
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

  template <class T>
  void multiply_mixed(const Mixed<T>& m, const int32_t* tasks, int64_t count, const T* a,
                      const T* b, T* c, void* stream = nullptr) const {
    const smmforge_mixed view{sizeof view,  type_of<T>(), m.stride,      m.transpose_limit,
                              m.index_base, &m.alpha,     m.device_tasks};
    check(smmforge_multiply_mixed(get(), &view, tasks, count, a, b, c, stream, nullptr));
  }

  template <class T>
  void transpose(int64_t m, int64_t n, const int32_t* offsets, int64_t count, T* data,
                 void* stream = nullptr) const {
    check(smmforge_transpose_blocks(get(), type_of<T>(), m, n, offsets, count, data, stream,
                                    nullptr));
  }

  template <class T>
  void transpose(const BlockIndex& index, T* data, void* stream = nullptr) const {
    const smmforge_block_index view = index.view(type_of<T>());
    check(smmforge_transpose_matrix(get(), &view, data, stream));
  }

  template <class T>
  void norms(const int32_t* offsets, const int32_t* lengths, int64_t count, const T* data,
             float* result, void* stream = nullptr) const {
    check(smmforge_block_norms(get(), type_of<T>(), offsets, lengths, count, data, result, stream,
                               nullptr));
  }

  template <class T>
  void norms(const BlockIndex& index, const T* data, float* result, void* stream = nullptr) const {
    const smmforge_block_index view = index.view(type_of<T>());
    check(smmforge_matrix_norms(get(), &view, data, result, stream));
  }

 private:
  std::unique_ptr<smmforge_context, void (*)(smmforge_context*)> handle_{nullptr, smmforge_destroy};
};

}  // namespace smmforge
