// The matrices and solvers of smmforge.h for C++17 and later; see docs/matrices.md.
#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <utility>

#include "smmforge.hpp"

namespace smmforge {

struct MatrixShape {
  std::vector<int32_t> row_sizes;
  std::vector<int32_t> col_sizes = row_sizes;
  smmforge_symmetry symmetry = SMMFORGE_GENERAL;

  // Points into this object.
  smmforge_matrix_shape view(smmforge_type type) const {
    static const int32_t none = 0;
    return {sizeof(smmforge_matrix_shape),
            type,
            symmetry,
            static_cast<int64_t>(row_sizes.size()),
            static_cast<int64_t>(col_sizes.size()),
            row_sizes.data(),
            col_sizes.empty() ? &none : col_sizes.data()};
  }
};

// See smmforge_dense. A bare pointer is packed columns in host memory.
template <class T>
struct Dense {
  Dense(T* first, detail::Count row_stride = 0, detail::Count col_stride = 0,
        smmforge_memory memory = SMMFORGE_HOST)  // NOLINT: implicit
      : view{sizeof view, const_cast<std::remove_const_t<T>*>(first), row_stride, col_stride,
             memory} {}

  smmforge_dense view;
};

// Block CSR in host memory, from 0, with column-major blocks side by side.
template <class T>
struct HostBlocks {
  std::vector<int32_t> row_starts;
  std::vector<int32_t> columns;
  std::vector<T> values;

  // Points into this object.
  smmforge_block_csr view() const {
    auto& arrays = const_cast<HostBlocks&>(*this);
    return {sizeof(smmforge_block_csr),
            arrays.row_starts.data(),
            arrays.columns.data(),
            nullptr,
            arrays.values.data(),
            0,
            0,
            SMMFORGE_HOST,
            SMMFORGE_HOST};
  }
};

// It never changes, so copies share their storage.
template <class T>
class BlockMatrix {
 public:
  using Scalar = T;

  // Takes over the handle.
  explicit BlockMatrix(smmforge_matrix* handle) : handle_(handle, smmforge_matrix_destroy) {
    shape_.struct_size = sizeof shape_;
    info_.struct_size = sizeof info_;
    check(smmforge_matrix_describe(handle, &shape_, &info_));
    if (shape_.type != type_of<T>()) throw std::invalid_argument("the matrix has another type");
  }

  // Calls make(smmforge_matrix**), which returns a status.
  template <class Make>
  static BlockMatrix made_by(const Make& make) {
    smmforge_matrix* made = nullptr;
    check(make(&made));
    return BlockMatrix(made);
  }

  static BlockMatrix from_blocks(const Context& context, const MatrixShape& shape,
                                 const smmforge_block_csr& blocks, void* stream = nullptr) {
    const smmforge_matrix_shape view = shape.view(type_of<T>());
    return made_by([&](auto to) {
      return smmforge_matrix_from_blocks(context.get(), &view, &blocks, stream, to);
    });
  }

  static BlockMatrix from_dense(const Context& context, const MatrixShape& shape,
                                Dense<const T> dense, void* stream = nullptr) {
    const smmforge_matrix_shape view = shape.view(type_of<T>());
    return made_by([&](auto to) {
      return smmforge_matrix_from_dense(context.get(), &view, &dense.view, stream, to);
    });
  }

  // From a Matrix Market file. Without sizes it is cut as smmforge_read_options says.
  static BlockMatrix read(const Context& context, const std::string& file,
                          const std::vector<int32_t>& row_sizes = {},
                          const std::vector<int32_t>& col_sizes = {}, void* stream = nullptr) {
    const smmforge_read_options options{sizeof options,
                                        1,
                                        type_of<T>(),
                                        static_cast<int64_t>(row_sizes.size()),
                                        static_cast<int64_t>(col_sizes.size()),
                                        row_sizes.empty() ? nullptr : row_sizes.data(),
                                        col_sizes.empty() ? nullptr : col_sizes.data(),
                                        0};
    return made_by([&](auto to) {
      return smmforge_matrix_read(context.get(), file.c_str(), &options, stream, to);
    });
  }

  void write(const std::string& file) const { check(smmforge_matrix_write(get(), file.c_str())); }

  // `communicator` is what MPI_Comm_c2f gives; see docs/mpi.md.
  BlockMatrix distribute(int32_t communicator, bool whole = false) const {
    return made_by(
        [&](auto to) { return smmforge_matrix_distribute(get(), communicator, whole, to); });
  }

  // There is an owner for each block row, or none to give each rank the whole matrix.
  BlockMatrix collect(const std::vector<int32_t>& owners = {}) const {
    const int32_t* given = data_if_any(owners, shape_.rows, "owners");
    return made_by([&](auto to) { return smmforge_matrix_collect(get(), given, to); });
  }

  const smmforge_matrix* get() const { return handle_.get(); }
  const smmforge_matrix_info& info() const { return info_; }

  MatrixShape shape() const {
    return {{shape_.row_sizes, shape_.row_sizes + shape_.rows},
            {shape_.col_sizes, shape_.col_sizes + shape_.cols},
            static_cast<smmforge_symmetry>(shape_.symmetry)};
  }

  void to_blocks(const smmforge_block_csr& blocks, void* stream = nullptr) const {
    check(smmforge_matrix_to_blocks(get(), &blocks, stream));
  }

  HostBlocks<T> to_blocks() const {
    HostBlocks<T> blocks{std::vector<int32_t>(shape_.rows + 1), std::vector<int32_t>(info_.blocks),
                         std::vector<T>(info_.length)};
    to_blocks(blocks.view());
    return blocks;
  }

  void to_dense(Dense<T> dense, void* stream = nullptr) const {
    check(smmforge_matrix_to_dense(get(), &dense.view, stream));
  }

  // Packed columns.
  std::vector<T> to_dense() const {
    std::vector<T> all(info_.height * info_.width);
    to_dense(all.data());
    return all;
  }

  // Packed columns, or zeros if the block is absent.
  std::vector<T> block(detail::Count row, detail::Count col) const {
    const bool is_inside = row >= 0 && row < shape_.rows && col >= 0 && col < shape_.cols;
    std::vector<T> values(is_inside ? shape_.row_sizes[row] * shape_.col_sizes[col] : 0);
    check(smmforge_matrix_block(get(), row, col, values.data(), nullptr));
    return values;
  }

  std::vector<T> diagonal() const {
    std::vector<T> values(info_.height);
    check(smmforge_matrix_diagonal(get(), values.data()));
    return values;
  }

  template <class Other>
  BlockMatrix<Other> as() const {
    return BlockMatrix<Other>::made_by(
        [&](auto to) { return smmforge_matrix_convert(get(), type_of<Other>(), to); });
  }

  BlockMatrix multiply_elements(const BlockMatrix& other) const {
    return made_by(
        [&](auto to) { return smmforge_matrix_multiply_elements(get(), other.get(), to); });
  }

  // diag(left) * this * diag(right). An empty vector stands for ones.
  BlockMatrix scaled(const std::vector<T>& left, const std::vector<T>& right = {}) const {
    const T* of_rows = data_if_any(left, info_.height, "left");
    const T* of_cols = data_if_any(right, info_.width, "right");
    return made_by([&](auto to) { return smmforge_matrix_scale(get(), of_rows, of_cols, to); });
  }

  // y = alpha * op(this) * x + beta * y
  void apply(detail::Count columns, T alpha, Dense<const T> x, T beta, Dense<T> y,
             smmforge_op op = SMMFORGE_OP_NONE, void* stream = nullptr) const {
    check(smmforge_matrix_apply(get(), op, columns, &alpha, &x.view, &beta, &y.view, stream));
  }

  // These two keep double precision, whatever T is.
  auto trace() const {
    std::array<double, 2> parts{};
    check(smmforge_matrix_trace(get(), parts.data()));
    return number_of(parts);
  }

  auto dot(const BlockMatrix& other) const {
    std::array<double, 2> parts{};
    check(smmforge_matrix_dot(get(), other.get(), parts.data()));
    return number_of(parts);
  }

  double norm(smmforge_norm kind = SMMFORGE_NORM_FROBENIUS) const {
    double result = 0;
    check(smmforge_matrix_norm(get(), kind, &result));
    return result;
  }

  struct Bounds {
    double lower;
    double upper;
    bool converged;
  };

  // Gershgorin's, or with steps Lanczos's.
  Bounds bounds(detail::Count steps = 0, double tolerance = 0) const {
    std::array<double, 2> ends{};
    int32_t converged = 0;
    check(smmforge_matrix_bounds(get(), steps, tolerance, ends.data(), &converged));
    return {ends[0], ends[1], converged != 0};
  }

  struct Term {
    T factor;
    BlockMatrix matrix;
    smmforge_op op = SMMFORGE_OP_NONE;
  };

  // `symmetry` is a smmforge_symmetry, or negative for the one that all the terms keep.
  static BlockMatrix sum(const std::vector<Term>& terms, T shift = 0, double filter = 0,
                         detail::Whole<int32_t> symmetry = -1) {
    std::vector<const smmforge_matrix*> handles;
    std::vector<T> factors;
    std::vector<int32_t> ops;
    for (const Term& term : terms) {
      handles.push_back(term.matrix.get());
      factors.push_back(term.factor);
      ops.push_back(term.op);
    }
    const smmforge_sum_options options{sizeof options, factors.data(), ops.data(), &shift,
                                       filter,         symmetry >= 0,  symmetry};
    const auto count = static_cast<int64_t>(terms.size());
    return made_by(
        [&](auto to) { return smmforge_matrix_sum(count, handles.data(), &options, to); });
  }

  // The same matrix in another storage. It throws unless the matrix has that symmetry.
  BlockMatrix with_symmetry(smmforge_symmetry symmetry) const {
    return made_by([&](auto to) { return smmforge_matrix_with_symmetry(get(), symmetry, to); });
  }

  BlockMatrix transposed() const { return sum({{1, *this, SMMFORGE_OP_TRANSPOSE}}); }
  BlockMatrix shifted(T shift) const { return sum({{1, *this}}, shift); }
  BlockMatrix filtered(double threshold) const { return sum({{1, *this}}, 0, threshold); }

  friend BlockMatrix operator+(const BlockMatrix& x, const BlockMatrix& y) {
    return sum({{1, x}, {1, y}});
  }
  friend BlockMatrix operator-(const BlockMatrix& x, const BlockMatrix& y) {
    return sum({{1, x}, {-1, y}});
  }
  friend BlockMatrix operator*(T factor, const BlockMatrix& x) { return sum({{factor, x}}); }

 private:
  template <class Element>
  static const Element* data_if_any(const std::vector<Element>& list, int64_t length,
                                    const char* name) {
    if (list.empty()) return nullptr;
    if (static_cast<int64_t>(list.size()) == length) return list.data();
    throw std::invalid_argument(name + (" must have a length of " + std::to_string(length)));
  }

  static auto number_of(const std::array<double, 2>& parts) {
    if constexpr (std::is_floating_point_v<T>) {
      return parts[0];
    } else {
      return std::complex<double>(parts[0], parts[1]);
    }
  }

  std::shared_ptr<smmforge_matrix> handle_;
  smmforge_matrix_shape shape_{};
  smmforge_matrix_info info_{};
};

// See smmforge_multiply_options.
template <class T>
struct MultiplyOptions {
  T alpha = T(1);
  T beta = T(0);
  const BlockMatrix<T>* c = nullptr;
  smmforge_op op_a = SMMFORGE_OP_NONE;
  smmforge_op op_b = SMMFORGE_OP_NONE;
  smmforge_symmetry symmetry = SMMFORGE_GENERAL;
  bool keep_pattern = false;
  double filter = 0;
  bool loose = false;
  bool in_floats = false;
  bool keep_small = false;
  smmforge_route route = SMMFORGE_ROUTE_BEST;
  const int32_t* row_counts = nullptr;
};

template <class T>
BlockMatrix<T> multiply(const BlockMatrix<T>& a, const BlockMatrix<T>& b,
                        const MultiplyOptions<T>& o = {},
                        smmforge_multiply_report* report = nullptr) {
  const smmforge_multiply_options options{
      sizeof options, &o.alpha, &o.beta,     o.op_a,       o.op_b,  o.symmetry,  o.keep_pattern,
      o.filter,       o.loose,  o.in_floats, o.keep_small, o.route, o.row_counts};
  if (report != nullptr) report->struct_size = sizeof *report;
  return BlockMatrix<T>::made_by([&](auto to) {
    return smmforge_matrix_multiply(a.get(), b.get(), o.c != nullptr ? o.c->get() : nullptr,
                                    &options, to, report);
  });
}

template <class T>
BlockMatrix<T> operator*(const BlockMatrix<T>& a, const BlockMatrix<T>& b) {
  return multiply(a, b);
}

// See smmforge_density_problem. Each list but the first may be empty.
template <class T>
struct DensityProblem {
  std::vector<BlockMatrix<T>> h;
  std::vector<BlockMatrix<T>> s = {};
  std::vector<BlockMatrix<T>> inverse_sqrt = {};
  std::vector<double> weights = {};
  double occupied = 0;
  double temperature = 0;
  std::optional<double> chemical_potential = {};
  std::optional<smmforge_method> method = {};
  bool energy_weighted = false;
};

template <class T>
struct Densities {
  std::vector<BlockMatrix<T>> densities;
  std::vector<BlockMatrix<T>> energy_weighted;
};

// Options for the solvers, and the report of the last one. See smmforge_solver_options.
class Solver {
 public:
  double filter = 0;
  bool loose = false;
  int order = 0;
  std::function<void(const smmforge_solver_report&)> on_iteration;  // what it throws is passed on
  double threshold = 0;

  const smmforge_solver_report& report() const { return report_; }

  template <class T>
  BlockMatrix<T> sign(const BlockMatrix<T>& a) {
    return solve<T>([&](auto options, auto to) {
      return smmforge_matrix_sign(a.get(), options, to, &report_);
    });
  }

  template <class T>
  BlockMatrix<T> inverse(const BlockMatrix<T>& s) {
    return solve<T>([&](auto options, auto to) {
      return smmforge_matrix_inverse(s.get(), options, to, &report_);
    });
  }

  // The square root, and its inverse.
  template <class T>
  std::pair<BlockMatrix<T>, BlockMatrix<T>> sqrt(const BlockMatrix<T>& s) {
    std::unique_ptr<smmforge_matrix, void (*)(smmforge_matrix*)> second(nullptr,
                                                                        smmforge_matrix_destroy);
    const BlockMatrix<T> root = solve<T>([&](auto options, auto to) {
      smmforge_matrix* made = nullptr;
      const smmforge_status status = smmforge_matrix_sqrt(s.get(), options, to, &made, &report_);
      second.reset(made);
      return status;
    });
    return {root, BlockMatrix<T>(second.release())};
  }

  template <class T>
  BlockMatrix<T> inverse_sqrt(const BlockMatrix<T>& s) {
    return solve<T>([&](auto options, auto to) {
      return smmforge_matrix_sqrt(s.get(), options, nullptr, to, &report_);
    });
  }

  template <class T>
  Densities<T> densities(const DensityProblem<T>& p) {
    const size_t count = p.h.size();
    for (const size_t length : {p.s.size(), p.inverse_sqrt.size(), p.weights.size()}) {
      if (length != 0 && length != count)
        throw std::invalid_argument("s, inverse_sqrt and weights must be empty or as long as h");
    }
    std::vector<const smmforge_matrix*> given(3 * count);
    for (size_t i = 0; i < count; ++i) {
      given[i] = p.h[i].get();
      if (!p.s.empty()) given[count + i] = p.s[i].get();
      if (!p.inverse_sqrt.empty()) given[2 * count + i] = p.inverse_sqrt[i].get();
    }
    const smmforge_density_problem problem{sizeof problem,
                                           static_cast<int64_t>(count),
                                           given.data(),
                                           given.data() + count,
                                           given.data() + 2 * count,
                                           p.weights.empty() ? nullptr : p.weights.data(),
                                           p.occupied,
                                           p.temperature,
                                           p.chemical_potential.value_or(0),
                                           p.chemical_potential.has_value(),
                                           p.method.has_value(),
                                           p.method.value_or(SMMFORGE_METHOD_TRS4)};
    struct Handles {
      std::vector<smmforge_matrix*> all;
      ~Handles() {
        for (smmforge_matrix* handle : all) smmforge_matrix_destroy(handle);
      }
    } made{std::vector<smmforge_matrix*>(2 * count + 1)};
    smmforge_matrix** weighted = p.energy_weighted ? &made.all[count] : nullptr;
    check(run([&](auto options) {
      return smmforge_matrix_densities(&problem, options, made.all.data(), weighted, &report_);
    }));
    Densities<T> found;
    for (size_t i = 0; made.all[i] != nullptr; ++i)
      (i < count ? found.densities : found.energy_weighted)
          .emplace_back(std::exchange(made.all[i], nullptr));
    return found;
  }

  // `s` may be null.
  template <class T>
  BlockMatrix<T> density(const BlockMatrix<T>& h,
                         const BlockMatrix<typename BlockMatrix<T>::Scalar>* s,
                         detail::Count occupied, smmforge_method method = SMMFORGE_METHOD_TRS4) {
    return solve<T>([&](auto options, auto to) {
      return smmforge_matrix_density(h.get(), s != nullptr ? s->get() : nullptr, occupied, method,
                                     options, to, &report_);
    });
  }

 private:
  static int tell(const smmforge_solver_report* report, void* user) {
    auto& solver = *static_cast<Solver*>(user);
    try {
      solver.on_iteration(*report);
      return 0;
    } catch (...) {
      solver.thrown_ = std::current_exception();
      return 1;
    }
  }

  template <class Call>
  smmforge_status run(const Call& call) {
    const smmforge_solver_options options{
        sizeof options, filter, loose, order, on_iteration ? tell : nullptr, this, threshold};
    report_.struct_size = sizeof report_;
    const smmforge_status status = call(&options);
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
    return status;
  }

  template <class T, class Call>
  BlockMatrix<T> solve(const Call& call) {
    return BlockMatrix<T>::made_by(
        [&](auto to) { return run([&](auto options) { return call(options, to); }); });
  }

  smmforge_solver_report report_{};
  std::exception_ptr thrown_;
};

}  // namespace smmforge
