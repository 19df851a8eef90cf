// The result that a stack must give, from plain loops in double precision. It shares no code with
// any back end.
#pragma once

#include "tuning/data/stack.hpp"
#include "tuning/workloads/compare.hpp"

namespace smmforge {

// Adds one entry's product to the columns first, first + step, ... of its block.
template <class T>
void add_columns(const StackEntry& e, bool b_transposed, std::complex<double> alpha, const T* a,
                 const T* b, double* c, int first, int step) {
  for (int64_t j = first; j < e.n; j += step) {
    for (int64_t l = 0; l < e.k; ++l) {
      const T* column = a + l * e.m;
      const T element = b_transposed ? b[j + l * e.n] : b[l + j * e.k];
      if constexpr (std::is_floating_point_v<T>) {
        const double factor = alpha.real() * element;
        for (int i = 0; i < e.m; ++i) c[i + j * e.m] += column[i] * factor;
      } else {
        const std::complex<double> f = alpha * std::complex<double>(element);
        for (int i = 0; i < e.m; ++i) {
          c[2 * (i + j * e.m)] += column[i].real() * f.real() - column[i].imag() * f.imag();
          c[2 * (i + j * e.m) + 1] += column[i].real() * f.imag() + column[i].imag() * f.real();
        }
      }
    }
  }
}

class StackReference {
 public:
  // `c` is C before the call.
  StackReference(const Stack& stack, std::complex<double> alpha, const Array& a, const Array& b,
                 const Array& c);

  // See Workload::error.
  double error(const Array& result) const;

 private:
  Type type_;
  Array expected_;
  std::vector<std::pair<int64_t, int64_t>> gaps_;  // the reals that no entry may change
};

}  // namespace smmforge
