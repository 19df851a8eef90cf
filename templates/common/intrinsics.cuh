// Everything a kernel needs from the hardware. No other template holds PTX or a CUDA built-in, so
// replacing this one header runs the same kernel text on the host (tests/simt).
#pragma once

#include "common/scalar.cuh"

// Declares the entry point of a program. Its body sees the launch argument as `args`.
#define SMMFORGE_KERNEL(Arguments, threads, blocks_per_sm)                              \
  extern "C" __global__ __launch_bounds__(threads, blocks_per_sm) void smmforge_kernel( \
      const Arguments args)

namespace smmforge::kernel {

SMMFORGE_INLINE int thread_index() { return threadIdx.x; }
SMMFORGE_INLINE int block_x() { return blockIdx.x; }
SMMFORGE_INLINE int block_y() { return blockIdx.y; }
SMMFORGE_INLINE int block_z() { return blockIdx.z; }
SMMFORGE_INLINE int grid_x() { return gridDim.x; }
SMMFORGE_INLINE int grid_y() { return gridDim.y; }

SMMFORGE_INLINE char* shared_memory() {
  extern __shared__ __align__(128) char memory[];
  return memory;
}

SMMFORGE_INLINE unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Barriers and warp exchange. Every lane of the warp takes part.

SMMFORGE_INLINE void sync_block() { __syncthreads(); }
SMMFORGE_INLINE void sync_warp() { __syncwarp(); }

// `id` is 1 to 15; sync_block uses 0.
SMMFORGE_INLINE void sync_named(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

template <class T>
SMMFORGE_INLINE T shuffle(T value, int lane) {
  return __shfl_sync(~0U, value, lane);
}

SMMFORGE_INLINE unsigned ballot(bool vote) { return __ballot_sync(~0U, vote); }
SMMFORGE_INLINE int lowest_bit(unsigned mask) { return __ffs(mask) - 1; }
SMMFORGE_INLINE double infinity() { return __longlong_as_double(0x7ff0000000000000); }

SMMFORGE_INLINE double fused_multiply_add(double x, double y, double z) { return fma(x, y, z); }
SMMFORGE_INLINE float divide_roughly(float x, float y) { return __fdividef(x, y); }

// A kernel launched with overlap may start before the one ahead of it in the stream has ended. It
// must call this before it touches global memory.
SMMFORGE_INLINE void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Global memory.

template <class R>
SMMFORGE_INLINE void atomic_add(R* target, R value) {
  __builtin_assume(__isGlobal(target));
  atomicAdd(target, value);
}

SMMFORGE_INLINE int fetch_add(int* target, int value) { return atomicAdd(target, value); }
SMMFORGE_INLINE void atomic_max(int* target, int value) { atomicMax(target, value); }
SMMFORGE_INLINE void atomic_or(unsigned* target, unsigned bits) { atomicOr(target, bits); }

// The same pointer, computed here. Otherwise the compiler works each predicated load's address out
// afresh, just before the load, where one address and constant offsets would do.
template <class T>
SMMFORGE_INLINE T* settled(T* pointer) {
  asm volatile("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

// Reads data that no thread of this kernel writes. With `Streams` the caches drop it first.
template <bool Streams = false, class T>
SMMFORGE_INLINE T load_constant(const T* source) {
  if constexpr (kIsComplex<T>) {
    using Pair = typename Choose<sizeof(T) == 16, double2, float2>::Type;
    const Pair pair = load_constant<Streams>(reinterpret_cast<const Pair*>(source));
    return {pair.x, pair.y};
  } else {
    return Streams ? __ldcs(source) : __ldg(source);
  }
}

// FP64 tensor cores. With g = lane / 4 and t = lane % 4, a lane holds A(g, t), B(t, g), and
// C(g, 2t) and C(g, 2t + 1). The 16-row form (sm_90) stacks two such A and C.

SMMFORGE_INLINE void mma_8x8x4(double (&c)[2], double a, double b) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(c[0]), "+d"(c[1])
      : "d"(a), "d"(b));
#endif
}

SMMFORGE_INLINE void mma_16x8x4(double (&top)[2], double (&bottom)[2], double a_top,
                                double a_bottom, double b) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+d"(top[0]), "+d"(top[1]), "+d"(bottom[0]), "+d"(bottom[1])
      : "d"(a_top), "d"(a_bottom), "d"(b));
#endif
}

// Asynchronous copies into shared memory (sm_80) and the barriers that count them.

using CopyBarrier = unsigned long long;

SMMFORGE_INLINE void barrier_init(CopyBarrier* barrier, int arrivals) {
#if __CUDA_ARCH__ >= 800
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(barrier)), "r"(arrivals)
               : "memory");
#endif
}

SMMFORGE_INLINE void barrier_arrive(CopyBarrier* barrier) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(shared_address(barrier))
      : "memory");
#endif
}

// Counts as one arrival, once this thread's earlier copy_async calls have landed.
SMMFORGE_INLINE void barrier_arrive_after_copies(CopyBarrier* barrier) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(barrier))
               : "memory");
#endif
}

// Returns when the phase of the given parity is complete.
SMMFORGE_INLINE void barrier_wait(CopyBarrier* barrier, int parity) {
#if __CUDA_ARCH__ >= 800
  int done = 0;
  while (done == 0) {
    asm volatile(
#if __CUDA_ARCH__ >= 900
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
#else
        "{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
#endif
        : "=r"(done)
        : "r"(shared_address(barrier)), "r"(parity)
        : "memory");
  }
#endif
}

template <class T>
SMMFORGE_INLINE void copy_async(T* shared, const T* global) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared_address(shared)),
               "l"(global), "n"(sizeof(T))
               : "memory");
#endif
}

// The bulk copy engine (sm_90). Addresses and sizes are multiples of 16 bytes.

// Orders this thread's ordinary shared-memory accesses before the engine's.
SMMFORGE_INLINE void fence_before_bulk() {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

// The barrier's phase waits for the bytes, which one of its arrivals must announce.
SMMFORGE_INLINE void copy_bulk(void* shared, const void* global, int bytes, CopyBarrier* barrier) {
#if __CUDA_ARCH__ >= 1000
  // On sm_120 the other form is a system call. This one needs the NVRTC that these GPUs need.
  asm volatile(
      "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          shared_address(shared)),
      "l"(global), "r"(bytes), "r"(shared_address(barrier))
      : "memory");
#elif __CUDA_ARCH__ >= 900
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(shared)),
      "l"(global), "r"(bytes), "r"(shared_address(barrier))
      : "memory");
#endif
}

SMMFORGE_INLINE void barrier_arrive_expecting(CopyBarrier* barrier, int bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
               "r"(bytes)
               : "memory");
#endif
}

SMMFORGE_INLINE void prefetch_to_l2(const void* global, int bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(bytes));
#endif
}

// Adds doubles in shared memory to global memory, each one atomically.
SMMFORGE_INLINE void add_bulk(void* global, const void* shared, int bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f64 [%0], [%1], %2;"
      "cp.async.bulk.commit_group;" ::"l"(global),
      "r"(shared_address(shared)), "r"(bytes)
      : "memory");
#endif
}

// Returns when this thread's add_bulk calls no longer need their source.
SMMFORGE_INLINE void await_bulk_sources() {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
#endif
}

}  // namespace smmforge::kernel
