// What a dense call's arithmetic costs the host and the GPU, for the rule for what pays. The rates
// are nominal ones of ScaLAPACK and DBCSR on server cores, and of NVIDIA's libraries on an H100.
#pragma once

#include "generator/core/type.hpp"

namespace smmforge::cp2k {

struct Work {
  double sparse_flops = 0;     // that the host gives to DBCSR, if its sparse matrices were full
  double core_seconds = 0;     // of the host's other work, on one core
  double message_seconds = 0;  // that several ranks wait for each other, however many they are
  double gpu_seconds = 0;      // without copies

  Work operator+(const Work& other) const {
    return {sparse_flops + other.sparse_flops, core_seconds + other.core_seconds,
            message_seconds + other.message_seconds, gpu_seconds + other.gpu_seconds};
  }

  // The host passes each matrix between its ranks once or twice.
  static Work product(Type type, double m, double n, double k) {
    const double flops = multiply_add_flops(type) * m * n * k;
    return {.core_seconds = flops / 2e10 + (m * k + k * n + m * n) * size_of(type) / 1e9,
            .gpu_seconds = flops / 4e13};
  }

  // The triangle has that side, and works on so many lines. Its panels follow one another.
  static Work triangular(Type type, double side, double lines) {
    const double flops = multiply_add_flops(type) * side * side * lines / 2;
    return {.core_seconds = flops / 1e10 + side * (side + lines) * size_of(type) / 1e9,
            .message_seconds = side * 2e-6,
            .gpu_seconds = side * 5e-7 + flops / 2e13};
  }

  static Work factorisation(Type type, double side) {
    return triangular(type, side, side / 3) + Work{.gpu_seconds = side * 5e-7};
  }

  static Work eigensystem(Type type, double side) {
    const double cube = side * side * side * (is_complex(type) ? 3 : 1);
    return {.core_seconds = cube * 6e-10 + side * side * 1e-7,
            .message_seconds = side * 3e-5,
            .gpu_seconds = side * 1e-5 + cube * 1e-12};
  }

  static Work sparse_product(double m, double n, double k) {
    return {.sparse_flops = 2 * m * n * k,
            .message_seconds = 5e-4,
            .gpu_seconds = 2 * m * n * k / 4e13};
  }

  // The host moves a matrix between a sparse and a full form, by way of a third.
  static Work redistribution(double bytes) {
    return {.core_seconds = bytes * 1e-8, .message_seconds = 5e-4};
  }

  // The host cannot do the call well, or at all, once an earlier one was taken.
  static Work unavoidable() { return {.core_seconds = 1e9}; }
};

}  // namespace smmforge::cp2k
