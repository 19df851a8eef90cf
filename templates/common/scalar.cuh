// Element types and small integer helpers, shared by kernels and host code.
#pragma once

#ifdef __CUDACC__
#define SMMFORGE_INLINE __device__ __forceinline__
#define SMMFORGE_UNROLL _Pragma("unroll")
#define SMMFORGE_PRAGMA(words) _Pragma(#words)
#define SMMFORGE_UNROLL_BY(count) SMMFORGE_PRAGMA(unroll(count))
#else
#define SMMFORGE_INLINE inline
#define SMMFORGE_UNROLL
#define SMMFORGE_UNROLL_BY(count)
#endif

namespace smmforge::kernel {

using Index = long long;
using Address = unsigned long long;

inline constexpr int kWarpSize = 32;

template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re;
  R im;
};

using f32 = float;
using f64 = double;
using c64 = Complex<float>;
using c128 = Complex<double>;

template <class T>
inline constexpr bool kIsComplex = false;
template <class R>
inline constexpr bool kIsComplex<Complex<R>> = true;

template <bool Condition, class Yes, class No>
struct Choose {
  using Type = Yes;
};
template <class Yes, class No>
struct Choose<false, Yes, No> {
  using Type = No;
};

template <class R>
SMMFORGE_INLINE Complex<R> operator+(Complex<R> x, Complex<R> y) {
  return {x.re + y.re, x.im + y.im};
}

template <class R>
SMMFORGE_INLINE Complex<R> operator*(Complex<R> x, Complex<R> y) {
  return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

template <class R>
SMMFORGE_INLINE void multiply_add(R& sum, R x, R y) {
  sum += x * y;
}

template <class R>
SMMFORGE_INLINE void multiply_add(Complex<R>& sum, Complex<R> x, Complex<R> y) {
  sum.re += x.re * y.re;
  sum.re -= x.im * y.im;
  sum.im += x.re * y.im;
  sum.im += x.im * y.re;
}

template <class T>
SMMFORGE_INLINE T make_scalar(double re, double im) {
  if constexpr (kIsComplex<T>) {
    using R = decltype(T::re);
    return {static_cast<R>(re), static_cast<R>(im)};
  } else {
    return static_cast<T>(re);
  }
}

template <class I>
SMMFORGE_INLINE constexpr I smaller(I x, I y) {
  return x < y ? x : y;
}

template <class I>
SMMFORGE_INLINE constexpr I larger(I x, I y) {
  return x < y ? y : x;
}

template <class I>
SMMFORGE_INLINE constexpr I ceil_div(I x, I y) {
  return (x + y - 1) / y;
}

template <class I>
SMMFORGE_INLINE constexpr I round_up(I x, I multiple) {
  return ceil_div(x, multiple) * multiple;
}

}  // namespace smmforge::kernel
