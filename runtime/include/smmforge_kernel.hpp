// Your own CUDA kernels, for C++17 and later: compiled, cached and tuned as smmforge's own are.
// See docs/kernels.md.
#pragma once

#include <exception>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "smmforge.hpp"

namespace smmforge {

class Kernel {
 public:
  // Holds the sizes and the tunables of one configuration, as in p["THREADS"].
  class Values {
   public:
    Values(const std::vector<std::string>& names, const int32_t* values)
        : names_(names), values_(values) {}

    int64_t operator[](std::string_view name) const {
      for (size_t i = 0; i < names_.size(); ++i) {
        if (names_[i] == name) return values_[i];
      }
      throw std::invalid_argument(std::string(name) + " is no size or tunable of the kernel");
    }

   private:
    const std::vector<std::string>& names_;
    const int32_t* values_;
  };

  // One number stands for the sides x, 1 and 1.
  struct Sides {
    Sides(int64_t x = 1, int64_t y = 1, int64_t z = 1) : sides{x, y, z} {}  // NOLINT: implicit
    std::array<int64_t, 3> sides;
  };

  struct Geometry {
    Sides grid;
    Sides block;
    int64_t shared_bytes = 0;
  };

  // smmforge_kernel_description explains the members.
  struct Description {
    std::string source = {};  // If it is empty, the file is read.
    std::string file = {};
    std::string name = {};
    std::vector<std::string> sizes = {};
    std::vector<std::pair<std::string, std::vector<int32_t>>> tunables = {};
    std::function<bool(const Values&)> legal = {};
    std::function<Geometry(const Values&)> launch = {};
    std::vector<std::string> options = {};
    std::string records = {};
    double tolerance = 0;
    uint64_t scratch = 0;
  };

  // An array on the GPU with its length. A capture of a bare pointer holds the rest of its
  // allocation.
  template <class T>
  struct Span {
    T* data;
    int64_t count;
  };

  template <class T>
  static Span<T> span(T* data, detail::Count count) {
    return {data, count};
  }

  // It holds a value for each size, in the order of their names.
  using Sizes = std::initializer_list<detail::Whole<int32_t>>;

  explicit Kernel(Description description) : state_(new State{std::move(description), {}}) {
    const Description& d = state_->description;
    std::string sizes;
    std::string tunables;
    for (const std::string& name : d.sizes) sizes += add_name(name) + ' ';
    for (const auto& [name, values] : d.tunables) {
      tunables += ' ' + add_name(name) + '=';
      for (const int32_t& value : values)
        tunables += (&value == values.data() ? "" : ",") + std::to_string(value);
    }
    std::vector<const char*> options(d.options.size() + 1);
    for (size_t i = 0; i < d.options.size(); ++i) options[i] = d.options[i].c_str();
    const smmforge_kernel_description view{sizeof view,
                                           d.source.empty() ? nullptr : d.source.c_str(),
                                           d.file.c_str(),
                                           d.name.c_str(),
                                           sizes.c_str(),
                                           tunables.c_str(),
                                           options.data(),
                                           d.legal ? is_legal : nullptr,
                                           d.launch ? find_geometry : nullptr,
                                           state_.get(),
                                           d.records.c_str(),
                                           d.tolerance,
                                           d.scratch};
    smmforge_kernel* created = nullptr;
    check(smmforge_kernel_create(&view, &created));
    handle_.reset(created);
  }

  smmforge_kernel* get() const { return handle_.get(); }

  // An argument is a number, a struct, a pointer to GPU memory or a span.
  template <class... Arguments>
  smmforge_source launch(const Context& context, Sizes sizes, void* stream,
                         const Arguments&... arguments) const {
    const std::array<smmforge_argument, sizeof...(Arguments)> views{view_of(arguments)...};
    smmforge_source source{};
    finish(smmforge_kernel_launch(context.get(), get(), values_of(sizes).data(), views.data(),
                                  sizeof...(Arguments), stream, &source));
    return source;
  }

  // Lists the legal configurations, each with a value for each tunable. It needs no GPU.
  std::vector<std::vector<int32_t>> configurations(Sizes sizes) const {
    const size_t width = state_->description.tunables.size();
    int64_t count = 0;
    finish(smmforge_kernel_configurations(get(), values_of(sizes).data(), nullptr, 0, &count));
    std::vector<int32_t> values(count * width);
    std::vector<std::vector<int32_t>> rows(count);
    finish(smmforge_kernel_configurations(get(), values_of(sizes).data(), values.data(), count,
                                          &count));
    for (size_t i = 0; i < rows.size(); ++i)
      rows[i].assign(values.data() + i * width, values.data() + (i + 1) * width);
    return rows;
  }

  // Returns a cubin, as for compile(90, {4096}, "THREADS=64"). It needs no GPU.
  std::string compile(int32_t arch, Sizes sizes, const std::string& settings = {}) const {
    std::string cubin;
    int64_t bytes = 0;
    for (const bool copies : {false, true}) {
      cubin.resize(bytes);
      finish(smmforge_kernel_compile(get(), values_of(sizes).data(), settings.c_str(), arch,
                                     copies ? cubin.data() : nullptr, bytes, &bytes));
    }
    return cubin;
  }

 private:
  struct State {
    Description description;
    std::vector<std::string> names;
  };

  const std::string& add_name(const std::string& name) {
    if (name.empty() || name.find_first_of(" \t\r\n,=") != std::string::npos)
      throw std::invalid_argument("'" + name + "' cannot name a size or a tunable");
    return state_->names.emplace_back(name);
  }

  std::array<int32_t, 8> values_of(Sizes sizes) const {
    if (sizes.size() != state_->description.sizes.size()) {
      throw std::invalid_argument(state_->description.name + " needs " +
                                  std::to_string(state_->description.sizes.size()) + " sizes");
    }
    std::array<int32_t, 8> values{};
    for (size_t i = 0; i < sizes.size(); ++i) values[i] = sizes.begin()[i];
    return values;
  }

  // A callback's exception cannot pass through C, so it waits here until the call has returned.
  static std::exception_ptr& thrown() {
    thread_local std::exception_ptr kept;
    return kept;
  }

  static void finish(smmforge_status status) {
    if (status == SMMFORGE_STOPPED && thrown()) std::rethrow_exception(std::exchange(thrown(), {}));
    check(status);
  }

  static int is_legal(const int32_t* values, void* user) try {
    const auto& state = *static_cast<const State*>(user);
    return state.description.legal({state.names, values}) ? 1 : 0;
  } catch (...) {
    thrown() = std::current_exception();
    return -1;
  }

  static int find_geometry(const int32_t* values, int64_t* geometry, void* user) try {
    const auto& state = *static_cast<const State*>(user);
    const Geometry found = state.description.launch({state.names, values});
    for (size_t i = 0; i < 3; ++i) {
      geometry[i] = found.grid.sides[i];
      geometry[3 + i] = found.block.sides[i];
    }
    geometry[6] = found.shared_bytes;
    return 0;
  } catch (...) {
    thrown() = std::current_exception();
    return -1;
  }

  template <class T>
  static constexpr smmforge_number number_of() {
    if (std::is_same_v<T, bool>) return SMMFORGE_BOOL;
    if (std::is_floating_point_v<T>) return SMMFORGE_FLOAT;
    if (std::is_unsigned_v<T>) return SMMFORGE_UNSIGNED;
    if (std::is_integral_v<T> || std::is_enum_v<T>) return SMMFORGE_SIGNED;
    const bool is_complex =
        std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;
    return is_complex ? SMMFORGE_COMPLEX : SMMFORGE_OPAQUE;
  }

  template <class T>
  static smmforge_argument view_of(const Span<T>& array) {
    int64_t bytes = 0;
    if constexpr (!std::is_void_v<T>) bytes = sizeof(T);
    return {sizeof(smmforge_argument),
            std::is_const_v<T> ? SMMFORGE_CONST_ARRAY : SMMFORGE_ARRAY,
            number_of<std::remove_cv_t<T>>(),
            bytes,
            array.data,
            array.count * (bytes == 0 ? 1 : bytes)};
  }

  template <class T>
  static smmforge_argument view_of(const T& value) {
    if constexpr (std::is_pointer_v<T>) {
      return view_of(span(value, 0));
    } else if constexpr (std::is_null_pointer_v<T>) {
      return view_of(Span<void>{nullptr, 0});
    } else {
      static_assert(std::is_trivially_copyable_v<T> && !std::is_array_v<T>,
                    "a kernel takes numbers, plain structs and pointers to GPU memory");
      return {sizeof(smmforge_argument), SMMFORGE_VALUE, number_of<T>(), sizeof(T), &value, 0};
    }
  }

  std::unique_ptr<State> state_;
  std::unique_ptr<smmforge_kernel, void (*)(smmforge_kernel*)> handle_{nullptr,
                                                                       smmforge_kernel_destroy};
};

}  // namespace smmforge
