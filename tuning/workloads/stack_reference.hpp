// The result that a stack must give, from plain loops in double precision. It shares no code with
// any back end.
#pragma once

#include "tuning/data/stack.hpp"
#include "tuning/workloads/compare.hpp"

namespace smmforge {

// Adds `Count` columns of A, each times its factor, to a column of C.
template <int Count, class T, class Factor>
void add_multiples(int m, const T* a, const Factor& factor_of, double* __restrict c) {
  std::array<std::complex<double>, Count> f;
  for (int l = 0; l < Count; ++l) f[l] = factor_of(l);
  for (int64_t i = 0; i < m; ++i) {
    for (int64_t l = 0; l < Count; ++l) {
      const T x = a[i + l * m];
      if constexpr (std::is_floating_point_v<T>) {
        c[i] += x * f[l].real();
      } else {
        c[2 * i] += x.real() * f[l].real() + x.imag() * -f[l].imag();
        c[2 * i + 1] += x.imag() * f[l].real() + x.real() * f[l].imag();
      }
    }
  }
}

// Adds one entry's product to the columns first, first + step, ... of its block.
template <class T>
void add_columns(const StackEntry& e, bool b_transposed, std::complex<double> alpha, const T* a,
                 const T* b, double* c, int first, int step) {
  constexpr int kAtOnce = 4;
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>;
  for (int64_t j = first; j < e.n; j += step) {
    double* const column = c + j * e.m * (std::is_floating_point_v<T> ? 1 : 2);
    int64_t l = 0;
    const auto factor_of = [&](int64_t ahead) {
      return alpha * Wide(b_transposed ? b[j + (l + ahead) * e.n] : b[l + ahead + j * e.k]);
    };
    for (; l + kAtOnce <= e.k; l += kAtOnce)
      add_multiples<kAtOnce>(e.m, a + l * e.m, factor_of, column);
    for (; l < e.k; ++l) add_multiples<1>(e.m, a + l * e.m, factor_of, column);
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
