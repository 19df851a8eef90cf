// Series of Chebyshev's polynomials T_k(2x - 1), of numbers and of matrices with x in [0, 1].
#pragma once

#include "runtime/solvers/iteration.hpp"

namespace smmforge::solvers {

// Node j of 0 to `intervals`. They fall from 1 to 0.
double chebyshev_node(int j, int intervals);

// The coefficients of the polynomial that has these values at the nodes. The number of intervals is
// a power of two.
std::vector<double> chebyshev_series(std::span<const double> values);

// The least degree, from 2 on, at which the coefficients that are left out add up to the tolerance.
// Those that are under `blur` are rounding, and do not count.
int degree_for(std::span<const double> series, double tolerance, double blur = 0);

// The series up to that degree, with the same values at 0 and 1 as the whole.
std::vector<double> truncated(std::span<const double> series, int degree);

// The polynomials of one self-adjoint matrix. It keeps T_0 to T_m, and reaches a degree of n with
// n / m more products, as polynomials in T_m (Paterson and Stockmeyer, SIAM J. Comput. 2, 1973;
// for this basis Liang et al., J. Chem. Phys. 119, 2003).
class ChebyshevMatrices {
 public:
  ChebyshevMatrices(Iteration& it, const Matrix& x, int expected_degree);

  // The trace of the series. It takes products only for degrees that it has not met before.
  double trace_of(std::span<const double> series);
  Matrix sum_of(std::vector<double> series);

 private:
  int stride() const { return static_cast<int>(kept_.size()) - 1; }
  Matrix product(const Matrix& a, const Matrix& b);
  void extend_traces();

  Iteration* it_;
  std::vector<Matrix> kept_;
  std::vector<double> traces_;   // of T_0 to T_jm
  std::vector<Matrix> strides_;  // T_(j-2)m, if there is one, and T_(j-1)m
};

}  // namespace smmforge::solvers
