// All that the solvers do with matrices. Here these are the operations of ops/matrix. Under MPI a
// matrix is one process's part, and a subclass adds the communication.
#pragma once

#include "generator/core/error.hpp"
#include "runtime/ops/matrix/algebra.hpp"
#include "runtime/ops/matrix/multiply.hpp"

namespace smmforge::solvers {

using ops::Matrix;
using ops::Symmetry;

class Algebra {
 public:
  static const Algebra& local() {
    static const Algebra instance;
    return instance;
  }

  virtual ~Algebra() = default;

  virtual Matrix multiply(const ops::Operand& a, const ops::Operand& b,
                          const ops::ProductOptions& options, ops::ProductReport* report) const {
    return ops::multiply(a, b, options, report);
  }

  virtual Matrix sum(const std::vector<ops::Term>& terms, const ops::SumOptions& options) const {
    return ops::sum(terms, options);
  }

  virtual Matrix identity(const Matrix& like, Symmetry symmetry, double factor) const {
    return ops::identity(like, symmetry, factor);
  }

  virtual bool holds_whole_matrices() const { return true; }

  virtual ops::Number complex_trace(const Matrix& matrix) const { return ops::trace(matrix); }
  virtual ops::Number complex_dot(const Matrix& x, const Matrix& y) const { return ops::dot(x, y); }
  double trace(const Matrix& matrix) const { return complex_trace(matrix).real(); }
  double dot(const Matrix& x, const Matrix& y) const { return complex_dot(x, y).real(); }

  virtual double norm(const Matrix& matrix, ops::Norm kind) const {
    return ops::norm(matrix, kind);
  }

  // m x, for a matrix of real doubles. Both vectors are whole, and in host memory.
  virtual std::vector<double> apply(const Matrix& m, std::span<const double> x) const {
    if (m.type() != Type::kF64 || std::ssize(x) != m.cols()) {
      refuse("a vector of {} doubles does not suit a {} matrix with {} columns", x.size(),
             name_of(m.type()), m.cols());
    }
    std::vector<double> y(m.rows());
    ops::multiply_dense(1, m, {x.data(), 1, m.cols(), ops::Memory::kHost}, 0,
                        {y.data(), 1, m.rows(), ops::Memory::kHost}, 1);
    return y;
  }

  virtual ops::Bounds lanczos_bounds(const Matrix& matrix, double tolerance, int most_steps) const {
    return ops::lanczos_bounds(matrix, tolerance, most_steps);
  }
};

}  // namespace smmforge::solvers
