// Lets plain CUDA source, as users write it, run on the host. The stand-in NVRTC puts this before
// a user's kernel. It has the built-ins that the tests and the examples need.
#pragma once

#include "common/intrinsics.cuh"

// NOLINTBEGIN(bugprone-macro-parentheses): these macros make declarations
#define __CUDA_ARCH__ (10 * SIMT_ARCH)
#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static  // Only one thread block runs at a time.

#define SIMT_VECTORS(Type, name)                                     \
  struct alignas(2 * sizeof(Type)) name##2 {                         \
    Type x, y;                                                       \
  };                                                                 \
  struct name##3 {                                                   \
    Type x, y, z;                                                    \
  };                                                                 \
  struct alignas(sizeof(Type) < 4 ? 4 * sizeof(Type) : 16) name##4 { \
    Type x, y, z, w;                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

SIMT_VECTORS(float, float);
SIMT_VECTORS(double, double);
SIMT_VECTORS(int, int);
SIMT_VECTORS(unsigned, uint);
SIMT_VECTORS(short, short);
SIMT_VECTORS(unsigned short, ushort);
SIMT_VECTORS(signed char, char);
SIMT_VECTORS(unsigned char, uchar);

using size_t = decltype(sizeof 0);
using ptrdiff_t = long;

namespace smmforge::simt {

inline uint3 sides(const int* values) {
  return {static_cast<unsigned>(values[0]), static_cast<unsigned>(values[1]),
          static_cast<unsigned>(values[2])};
}

inline uint3 thread_in_block() {
  const int* side = kernel::machine->block_sides;
  const int thread = kernel::machine->thread;
  const int index[3] = {thread % side[0], thread / side[0] % side[1], thread / side[0] / side[1]};
  return sides(index);
}

template <class T>
T next_argument(const char*& bytes) {
  T value;
  __builtin_memcpy(&value, bytes, sizeof value);
  bytes += sizeof value;
  return value;
}

template <auto Function, class Type = decltype(Function)>
struct EntryOf;

template <auto Function, class... Types>
struct EntryOf<Function, void (*)(Types...)> {
  // Braces fix the order in which the arguments are read.
  struct Call {
    explicit Call(Types... arguments) { Function(arguments...); }
  };

  static void run(Machine& on, const void* args) {
    kernel::machine = &on;
    [[maybe_unused]] const auto* bytes = static_cast<const char*>(args);
    Call{next_argument<Types>(bytes)...};
  }

  static constexpr int kSizes[] = {sizeof(Types)..., 0};
  static constexpr Entry kEntry{run, 0, 1024, kSizes};
};

}  // namespace smmforge::simt

#define threadIdx smmforge::simt::thread_in_block()
#define blockIdx smmforge::simt::sides(smmforge::kernel::machine->block)
#define blockDim smmforge::simt::sides(smmforge::kernel::machine->block_sides)
#define gridDim smmforge::simt::sides(smmforge::kernel::machine->grid)

inline void __syncthreads() { smmforge::kernel::sync_block(); }
inline void __syncwarp() { smmforge::kernel::sync_warp(); }
[[noreturn]] inline void __trap() { smmforge::kernel::machine->fault("a trap"); }

template <class T>
T __shfl_sync(unsigned /*mask*/, T value, int lane) {
  return smmforge::kernel::shuffle(value, lane);
}

template <class T>
T __ldg(const T* source) {
  return *source;
}

template <class T>
T atomicAdd(T* target, T value) {
  const T old = *target;
  *target += value;
  return old;
}

template <class T>
T min(T x, T y) {
  return y < x ? y : x;
}

template <class T>
T max(T x, T y) {
  return x < y ? y : x;
}
