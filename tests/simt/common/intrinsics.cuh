// Takes the place of templates/common/intrinsics.cuh, so that kernel text runs on the host.
// SIMT_ARCH is the architecture that the kernel was meant for.
#pragma once

#include "common/scalar.cuh"
#include "machine.hpp"

#define SMMFORGE_KERNEL(Arguments, threads, blocks_per_sm)                               \
  static void kernel_body(const Arguments& args);                                        \
  extern "C" [[gnu::visibility("default")]] const smmforge::simt::Entry smmforge_kernel{ \
      [](smmforge::simt::Machine& on, const void* bytes) {                               \
        smmforge::kernel::machine = &on;                                                 \
        kernel_body(*static_cast<const Arguments*>(bytes));                              \
      },                                                                                 \
      sizeof(Arguments), threads};                                                       \
  static void kernel_body(const Arguments& args)

namespace smmforge::kernel {

inline simt::Machine* machine = nullptr;

inline void require_arch(int arch) {
  if (SIMT_ARCH < arch) machine->fault("an instruction that this architecture lacks");
}

inline void require_alignment(const void* pointer, Address bytes) {
  if (reinterpret_cast<Address>(pointer) % bytes != 0) machine->fault("a misaligned address");
}

inline int thread_index() { return machine->thread; }
inline int block_x() { return machine->block[0]; }
inline int block_y() { return machine->block[1]; }
inline int block_z() { return machine->block[2]; }
inline int grid_x() { return machine->grid[0]; }
inline int grid_y() { return machine->grid[1]; }
inline char* shared_memory() { return machine->shared; }

inline void sync_block() { machine->barrier(0, machine->threads); }
inline void sync_named(int id, int threads) { machine->barrier(id, threads); }
inline void sync_warp() { machine->exchange("", 0); }

template <class T>
T lane_value(const simt::Lane& lane) {
  T value;
  __builtin_memcpy(&value, lane.bytes, sizeof value);
  return value;
}

template <class T>
T shuffle(T value, int lane) {
  return lane_value<T>(machine->exchange(&value, sizeof value)[lane % kWarpSize]);
}

inline unsigned ballot(bool vote) {
  const simt::Lane* votes = machine->exchange(&vote, sizeof vote);
  unsigned mask = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) mask |= unsigned{votes[lane].bytes[0]} << lane;
  return mask;
}

inline int lowest_bit(unsigned mask) { return __builtin_ffs(static_cast<int>(mask)) - 1; }
inline double infinity() { return __builtin_inf(); }
inline double fused_multiply_add(double x, double y, double z) { return x * y + z; }
inline float divide_roughly(float x, float y) { return x / y; }
inline void await_earlier_kernels() {}

// Fibers switch only where they wait, so every plain access is atomic.
template <class R>
void atomic_add(R* target, R value) {
  *target += value;
}

inline int fetch_add(int* target, int value) { return (*target += value) - value; }
inline void atomic_max(int* target, int value) { *target = larger(*target, value); }
inline void atomic_or(unsigned* target, unsigned bits) { *target |= bits; }

template <class T>
T* settled(T* pointer) {
  return pointer;
}

template <bool = false, class T>
T load_constant(const T* source) {
  require_alignment(source, alignof(T));
  return *source;
}

inline void emulate_mma(double (&top)[2], double (&bottom)[2], double a_top, double a_bottom,
                        double b) {
  struct Fragments {
    double a_top;
    double a_bottom;
    double b;
  };
  const Fragments mine{a_top, a_bottom, b};
  const simt::Lane* lanes = machine->exchange(&mine, sizeof mine);
  const int lane = machine->thread % kWarpSize;
  for (int k = 0; k < 4; ++k) {
    const auto row = lane_value<Fragments>(lanes[lane / 4 * 4 + k]);
    for (int e = 0; e < 2; ++e) {
      const auto column = lane_value<Fragments>(lanes[(lane % 4 * 2 + e) * 4 + k]);
      top[e] += row.a_top * column.b;
      bottom[e] += row.a_bottom * column.b;
    }
  }
}

inline void mma_8x8x4(double (&c)[2], double a, double b) {
  require_arch(80);
  double unused[2] = {};
  emulate_mma(c, unused, a, 0, b);
}

inline void mma_16x8x4(double (&top)[2], double (&bottom)[2], double a_top, double a_bottom,
                       double b) {
  require_arch(90);
  emulate_mma(top, bottom, a_top, a_bottom, b);
}

using CopyBarrier = unsigned long long;

inline void barrier_init(CopyBarrier* barrier, int arrivals) {
  require_arch(80);
  machine->init_copy_barrier(barrier, arrivals);
}
inline void barrier_arrive(CopyBarrier* barrier) { machine->arrive(barrier); }
inline void barrier_arrive_after_copies(CopyBarrier* barrier) { machine->arrive(barrier); }
inline void barrier_wait(CopyBarrier* barrier, int parity) {
  machine->await_phase(barrier, parity);
}

template <class T>
void copy_async(T* shared, const T* global) {
  require_alignment(shared, sizeof(T));
  require_alignment(global, sizeof(T));
  machine->copy_later(shared, global, sizeof(T));
}

inline void fence_before_bulk() {}

inline void require_bulk(const void* to, const void* from, int bytes) {
  require_arch(90);
  require_alignment(to, 16);
  require_alignment(from, 16);
  if (bytes <= 0 || bytes % 16 != 0) machine->fault("a bulk copy of an illegal size");
}

inline void copy_bulk(void* shared, const void* global, int bytes, CopyBarrier* /*barrier*/) {
  require_bulk(shared, global, bytes);
  machine->copy_later(shared, global, bytes);
}

inline void barrier_arrive_expecting(CopyBarrier* barrier, int /*bytes*/) {
  machine->arrive(barrier);
}

inline void prefetch_to_l2(const void* global, int bytes) {
  require_bulk(global, shared_memory(), bytes);
  const auto* const block = static_cast<const volatile char*>(global);
  (void)(block[0] + block[bytes - 1]);  // which faults outside a buffer
}

inline void add_bulk(void* global, const void* shared, int bytes) {
  require_bulk(global, shared, bytes);
  for (int i = 0; i < bytes / 8; ++i) {
    static_cast<double*>(global)[i] += static_cast<const double*>(shared)[i];
  }
}

inline void await_bulk_sources() {}

}  // namespace smmforge::kernel
