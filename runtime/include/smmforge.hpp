// smmforge.h for C++17 and later: an owning context, element types from pointers, and exceptions.
#pragma once

#include <array>
#include <complex>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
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

namespace detail {

// An argument that counts something. It takes any number that is whole and in range, and throws for
// one that a plain conversion would change.
template <class Integer>
class Whole {
 public:
  Whole() = default;

  template <class Number, std::enable_if_t<std::is_convertible_v<const Number&, Integer>, int> = 0>
  Whole(const Number& number) {  // NOLINT: implicit
    if constexpr (std::is_arithmetic_v<Number>) {
      const auto wide = static_cast<long double>(number);
      const auto least = static_cast<long double>(std::numeric_limits<Integer>::min());
      if (!(wide >= least && wide < -least) || static_cast<Integer>(wide) != wide)
        throw std::invalid_argument(std::to_string(number) + " must be a whole number in range");
    }
    value_ = static_cast<Integer>(number);
  }

  operator Integer() const { return value_; }  // NOLINT: implicit

 private:
  Integer value_ = 0;
};

using Count = Whole<int64_t>;

}  // namespace detail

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
  explicit Context(smmforge_backend backend = SMMFORGE_BACKEND_DEFAULT,
                   detail::Whole<int32_t> threads = 0) {
    const smmforge_options options{sizeof options, backend, threads};
    smmforge_context* created = nullptr;
    check(smmforge_create(&options, &created));
    handle_.reset(created);
  }

  smmforge_context* get() const { return handle_.get(); }

  template <class T>
  smmforge_source multiply_stack(const Product<T>& product, const int32_t* stack,
                                 detail::Count count, const T* a, const T* b, T* c,
                                 void* stream = nullptr) const {
    const smmforge_product view = product.view();
    smmforge_source source{};
    check(smmforge_multiply_stack(get(), &view, stack, count, a, b, c, stream, &source));
    return source;
  }

  // Throws unless the stack fits buffers of these lengths.
  template <class T>
  void check_stack(const Product<T>& product, const int32_t* stack, detail::Count count,
                   detail::Count a_length, detail::Count b_length, detail::Count c_length,
                   void* stream = nullptr) const {
    const smmforge_product view = product.view();
    check(smmforge_check_stack(get(), &view, stack, count, a_length, b_length, c_length, stream));
  }

  template <class T>
  smmforge_source prepare(const Product<T>& product, void* stream = nullptr) const {
    const smmforge_product view = product.view();
    smmforge_source source{};
    check(smmforge_prepare_stack(get(), &view, stream, &source));
    return source;
  }

  template <class T>
  void multiply_mixed(const Mixed<T>& m, const int32_t* tasks, detail::Count count, const T* a,
                      const T* b, T* c, void* stream = nullptr) const {
    const smmforge_mixed view{sizeof view,  type_of<T>(), m.stride,      m.transpose_limit,
                              m.index_base, &m.alpha,     m.device_tasks};
    check(smmforge_multiply_mixed(get(), &view, tasks, count, a, b, c, stream, nullptr));
  }

  // It sets the batch's struct_size and type.
  template <class T>
  void multiply_batch(smmforge_batch batch, const T* a, const T* b, T* c,
                      void* stream = nullptr) const {
    batch.struct_size = sizeof batch;
    batch.type = type_of<T>();
    check(smmforge_multiply_batch(get(), &batch, a, b, c, stream, nullptr));
  }

  template <class T>
  void transpose(detail::Count m, detail::Count n, const int32_t* offsets, detail::Count count,
                 T* data, void* stream = nullptr) const {
    check(smmforge_transpose_blocks(get(), type_of<T>(), m, n, offsets, count, data, stream,
                                    nullptr));
  }

  template <class T>
  void transpose(const BlockIndex& index, T* data, void* stream = nullptr) const {
    const smmforge_block_index view = index.view(type_of<T>());
    check(smmforge_transpose_matrix(get(), &view, data, stream));
  }

  template <class T>
  void norms(const int32_t* offsets, const int32_t* lengths, detail::Count count, const T* data,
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

// See smmforge_block_pattern. Empty offsets mean blocks side by side.
struct BlockPattern {
  std::vector<int32_t> row_sizes;
  std::vector<int32_t> col_sizes;
  std::vector<int32_t> row_starts = {};
  std::vector<int32_t> columns = {};
  std::vector<int32_t> offsets = {};

  // Points into this object.
  smmforge_block_pattern view() const {
    if (row_starts.size() != row_sizes.size() + 1 ||
        static_cast<int64_t>(columns.size()) != int64_t{row_starts.back()} - row_starts.front() ||
        (!offsets.empty() && offsets.size() != columns.size())) {
      throw std::invalid_argument("a pattern needs rows + 1 starts, and a column for each block");
    }
    return {sizeof(smmforge_block_pattern),
            static_cast<int64_t>(row_sizes.size()),
            static_cast<int64_t>(col_sizes.size()),
            row_sizes.data(),
            col_sizes.data(),
            row_starts.data(),
            columns.data(),
            offsets.empty() ? nullptr : offsets.data()};
  }
};

// See smmforge_plan_options.
struct PlanOptions {
  const BlockPattern* c = nullptr;  // a pattern to keep
  double filter = 0;
  int64_t index_base = 0;
  smmforge_route route = SMMFORGE_ROUTE_BEST;
};

// The context must outlive it.
template <class T>
class Plan {
 public:
  Plan(const Context& context, const BlockPattern& a, const BlockPattern& b,
       const PlanOptions& o = {}, void* stream = nullptr)
      : context_(context.get()), sizes_{a.row_sizes, b.col_sizes} {
    const smmforge_plan_options options{sizeof options, type_of<T>(), o.route, o.index_base,
                                        o.filter};
    const smmforge_block_pattern views[] = {a.view(), b.view(), (o.c != nullptr ? *o.c : a).view()};
    smmforge_plan* made = nullptr;
    check(smmforge_plan_create(context_, &options, &views[0], &views[1],
                               o.c != nullptr ? &views[2] : nullptr, stream, &made));
    handle_.reset(made);
    info_.struct_size = sizeof info_;
    check(smmforge_plan_describe(made, &info_));
  }

  smmforge_plan* get() const { return handle_.get(); }
  const smmforge_plan_info& info() const { return info_; }

  BlockPattern result(void* stream = nullptr) const {
    BlockPattern c = sizes_;
    c.row_starts.resize(c.row_sizes.size() + 1);
    c.columns.resize(info_.c_blocks);
    c.offsets.resize(info_.c_blocks);
    check(smmforge_plan_result(context_, get(), c.row_starts.data(), c.columns.data(),
                               c.offsets.data(), stream));
    return c;
  }

  void run(T alpha, const T* a, const T* b, T beta, T* c, void* stream = nullptr,
           void* workspace = nullptr) const {
    check(smmforge_plan_run(context_, get(), &alpha, a, b, &beta, c, workspace, stream, nullptr));
  }

 private:
  smmforge_context* context_;
  BlockPattern sizes_;
  smmforge_plan_info info_{};
  std::unique_ptr<smmforge_plan, void (*)(smmforge_plan*)> handle_{nullptr, smmforge_plan_destroy};
};

// A grid of x3d2's. The context must outlive it.
template <class T>
class Pencils {
 public:
  using Layout = smmforge_pencil_layout;
  using Extent = std::array<int64_t, 3>;

  Pencils(const Context& context, Extent extent, detail::Count width = 32,
          smmforge_pencil_order order = SMMFORGE_ORDER_GPU, Extent padded = {})
      : context_(context.get()),
        grid_{sizeof grid_,
              type_of<T>(),
              order,
              width,
              {extent[0], extent[1], extent[2]},
              {padded[0], padded[1], padded[2]}} {
    check(smmforge_pencil_size(&grid_, &size_));
  }

  int64_t size() const { return size_; }

  void reorder(Layout from, Layout to, const T* in, T* out, void* stream = nullptr) const {
    check(smmforge_pencil_reorder(context_, &grid_, from, to, in, out, stream, nullptr));
  }
  void split(Layout from, const T* in, T* y, T* z, void* stream = nullptr) const {
    check(smmforge_pencil_split(context_, &grid_, from, in, y, z, stream, nullptr));
  }
  void sum(T* x, const T* y, const T* z, void* stream = nullptr) const {
    check(smmforge_pencil_sum(context_, &grid_, x, y, z, stream, nullptr));
  }
  void axpby(double alpha, const T* x, double beta, T* y, void* stream = nullptr) const {
    check(smmforge_pencil_axpby(context_, &grid_, alpha, x, beta, y, stream, nullptr));
  }
  void dot(Layout layout, const T* x, const T* y, double* result, void* stream = nullptr) const {
    check(smmforge_pencil_dot(context_, &grid_, layout, x, y, result, stream, nullptr));
  }
  void halo(Layout layout, detail::Count depth, const T* in, T* start, T* end,
            void* stream = nullptr) const {
    check(smmforge_pencil_halo(context_, &grid_, layout, depth, in, start, end, stream, nullptr));
  }

 private:
  smmforge_context* context_;
  smmforge_pencils grid_;
  int64_t size_ = 0;
};

// See smmforge_coo.
template <class T>
struct Coo {
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t count = 0;
  const int32_t* row_indices = nullptr;
  const int32_t* col_indices = nullptr;
  const T* values = nullptr;
  bool on_host = false;
  int32_t index_base = 0;
  smmforge_duplicates duplicates = SMMFORGE_DUPLICATES_ADD;
  int64_t hack_size = 32;
};

// The context must outlive it.
template <class T>
class Hll {
 public:
  struct Arrays {
    std::vector<int32_t> row_lengths, row_starts, hack_offsets, diagonals, columns;
    std::vector<T> values;
  };

  Hll(const Context& context, const Coo<T>& coo, void* stream = nullptr)
      : context_(context.get()), rows_(coo.rows) {
    const smmforge_coo view{sizeof view, type_of<T>(),        coo.index_base,  coo.rows,
                            coo.cols,    coo.count,           coo.row_indices, coo.col_indices,
                            coo.values,  coo.on_host ? 1 : 0, coo.duplicates,  coo.hack_size};
    smmforge_hll* made = nullptr;
    check(smmforge_hll_create(context_, &view, stream, &made));
    handle_.reset(made);
  }

  smmforge_hll* get() const { return handle_.get(); }

  void refresh(const T* values, bool on_host = false, void* stream = nullptr) {
    check(smmforge_hll_refresh(context_, get(), values, on_host ? 1 : 0, stream));
  }

  void multiply(T alpha, const T* x, T beta, T* y, void* stream = nullptr) const {
    check(smmforge_hll_multiply(context_, get(), &alpha, x, &beta, y, stream, nullptr));
  }

  // Several column-major columns, which are `x_pitch` and `y_pitch` elements apart.
  void multiply(detail::Count columns, T alpha, const T* x, detail::Count x_pitch, T beta, T* y,
                detail::Count y_pitch, void* stream = nullptr) const {
    const smmforge_columns view{sizeof view, columns, {1, x_pitch}, {1, y_pitch}};
    check(smmforge_hll_multiply_columns(context_, get(), &view, &alpha, x, &beta, y, stream,
                                        nullptr));
  }

  Arrays read(void* stream = nullptr) const {
    int64_t hacks = 0;
    int64_t slots = 0;
    check(smmforge_hll_sizes(get(), nullptr, &hacks, &slots));
    using Ints = std::vector<int32_t>;
    Arrays a{Ints(rows_), Ints(rows_ + 1), Ints(hacks + 1),
             Ints(rows_), Ints(slots),     std::vector<T>(slots)};
    const smmforge_hll_arrays view{sizeof view,           a.row_lengths.data(), a.row_starts.data(),
                                   a.hack_offsets.data(), a.diagonals.data(),   a.columns.data(),
                                   a.values.data()};
    check(smmforge_hll_read(context_, get(), &view, stream));
    return a;
  }

 private:
  smmforge_context* context_;
  int64_t rows_;
  std::unique_ptr<smmforge_hll, void (*)(smmforge_hll*)> handle_{nullptr, smmforge_hll_destroy};
};

// A list of products of Gaussians; see docs/gaussians.md. The context must outlive it.
class Gaussians {
 public:
  Gaussians(const Context& context, smmforge_gaussian_input input, void* stream = nullptr)
      : context_(context.get()) {
    input.struct_size = sizeof input;
    smmforge_gaussians* made = nullptr;
    check(smmforge_gaussians_create(context_, &input, stream, &made));
    handle_.reset(made);
  }

  smmforge_gaussians* get() const { return handle_.get(); }

  int64_t points() const {
    int64_t count = 0;
    check(smmforge_gaussians_sizes(get(), &count, nullptr));
    return count;
  }

  void collocate(const double* density, double* grids, bool tau = false,
                 void* stream = nullptr) const {
    check(smmforge_gaussians_collocate(context_, get(), tau ? 1 : 0, density, grids, stream,
                                       nullptr));
  }

  void integrate(const double* grids, double* blocks, const double* density = nullptr,
                 double* forces = nullptr, double* virial = nullptr, bool tau = false,
                 void* stream = nullptr) const {
    check(smmforge_gaussians_integrate(context_, get(), tau ? 1 : 0, grids, blocks, density, forces,
                                       virial, stream, nullptr));
  }

 private:
  smmforge_context* context_;
  std::unique_ptr<smmforge_gaussians, void (*)(smmforge_gaussians*)> handle_{
      nullptr, smmforge_gaussians_destroy};
};

}  // namespace smmforge
