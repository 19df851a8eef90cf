// Element types and small integer helpers, shared by kernels and host code.
#pragma once

#ifdef __CUDACC__
#define SMMFORGE_INLINE __device__ __forceinline__
#define SMMFORGE_UNROLL _Pragma("unroll")
#define SMMFORGE_PRAGMA(words) _Pragma(#words)
#define SMMFORGE_UNROLL_BY(count) SMMFORGE_PRAGMA(unroll(count))
#define SMMFORGE_MATH(function) function
#else
#define SMMFORGE_MATH(function) __builtin_##function
#define SMMFORGE_INLINE inline
#define SMMFORGE_UNROLL
#define SMMFORGE_UNROLL_BY(count)
#endif

namespace smmforge::kernel {

using Index = long long;
using Address = unsigned long long;

inline constexpr int kWarpSize = 32;

struct Range {
  int begin;
  int end;
};

// The CPU back end takes arrays that are aligned to the real part only.
#if defined(__CUDACC__) || defined(SIMT_ARCH)
inline constexpr int kAlignedParts = 2;
#else
inline constexpr int kAlignedParts = 1;
#endif

template <class R>
struct alignas(kAlignedParts * sizeof(R)) Complex {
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

SMMFORGE_INLINE int count_bits(unsigned mask) {
#ifdef __CUDACC__
  return __popc(mask);
#else
  mask -= mask >> 1 & 0x55555555;  // the built-in may call a library that kernels are not linked to
  mask = (mask & 0x33333333) + (mask >> 2 & 0x33333333);
  return static_cast<int>(((mask + (mask >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24);
#endif
}

// In double, and with an imaginary part of 0 for a real number.
template <class T>
SMMFORGE_INLINE c128 as_c128(T value) {
  if constexpr (kIsComplex<T>) {
    return {value.re, value.im};
  } else {
    return {value, 0};
  }
}

template <class T>
SMMFORGE_INLINE double magnitude(T value) {
  const c128 wide = as_c128(value);
  return kIsComplex<T> ? SMMFORGE_MATH(hypot)(wide.re, wide.im) : SMMFORGE_MATH(fabs)(wide.re);
}

// As larger, but a NaN wins.
SMMFORGE_INLINE double larger_or_nan(double x, double y) {
  return x != x || x > y ? x : y;  // NOLINT(misc-redundant-expression)
}

// The factors of C = alpha * A * B + beta * C.
struct Scaling {
  double alpha_re = 1;
  double alpha_im = 0;
  double beta_re = 0;
  double beta_im = 0;

  SMMFORGE_INLINE constexpr bool beta_is(double value) const {
    return beta_re == value && beta_im == 0;
  }

  template <class T>
  SMMFORGE_INLINE T times_alpha(T value) const {
    return make_scalar<T>(alpha_re, alpha_im) * value;
  }

  // With a beta of 0 it reads nothing.
  template <class T>
  SMMFORGE_INLINE T times_beta(const T* old) const {
    return beta_is(0) ? T{} : make_scalar<T>(beta_re, beta_im) * *old;
  }
};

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
