// What the stand-ins for cuBLAS and cuSOLVER share.
#pragma once

#include <complex>

#include "tests/driver/state.hpp"

namespace standin {

template <class Body>
int library_call(const char* name, const Body& body) {
  const std::lock_guard lock(state().mutex);
  if (const auto planted = intercept(name)) return *planted;
  return body();
}

inline double conjugate(double x) { return x; }
inline float conjugate(float x) { return x; }
template <class R>
std::complex<R> conjugate(std::complex<R> x) {
  return std::conj(x);
}

}  // namespace standin
