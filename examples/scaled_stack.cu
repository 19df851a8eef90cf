// C += factor * A * B for each entry of a stack, with a factor for each entry. An entry has the
// 1-based offsets of its three blocks, and B is stored transposed.
//
// The sizes are M, N and K, and the tunables WARPS, DEPTH and BULK. Launch any number of thread
// blocks of 32 * WARPS threads. With BULK they need (M * N + 3) / 2 * 16 shared bytes for each warp.
#include <smmforge_device.cuh>

using smmforge::device::Layout;
using smmforge::device::Tuning;
using Product =
    smmforge::device::BlockProduct<double, M, N, K, Tuning{.depth = DEPTH}, Layout::kTransposed>;

__global__ __launch_bounds__(32 * WARPS) void scaled_stack(const int* __restrict__ stack,
                                                           const double* __restrict__ factors,
                                                           int count, const double* __restrict__ a,
                                                           const double* __restrict__ b,
                                                           double* c) {
  extern __shared__ Product::Scratch scratch[];
  const int lane = threadIdx.x % 32;
  const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
  const long long team = blockIdx.x * WARPS + warp;
  const int begin = count * team / (gridDim.x * WARPS);
  const int end = count * (team + 1) / (gridDim.x * WARPS);

  Product sums;
  int target = -1;
  const auto flush = [&] {
    if (target < 0) return;
    BULK ? sums.add_atomically(c + target, scratch[warp]) : sums.add_atomically(c + target);
  };
  for (int first = begin; first < end; first += 32) {
    // Each lane reads one of the next 32 entries.
    const int mine = min(first + lane, end - 1);
    const int3 offsets{stack[3 * mine] - 1, stack[3 * mine + 1] - 1, stack[3 * mine + 2] - 1};
    const double factor = factors[mine];
#pragma unroll 1
    for (int i = 0; i < min(32, end - first); ++i) {
      const int next = __shfl_sync(~0U, offsets.z, i);
      if (next != target) flush();
      target = next;
      sums.add_scaled(__shfl_sync(~0U, factor, i), a + __shfl_sync(~0U, offsets.x, i),
                      b + __shfl_sync(~0U, offsets.y, i));
    }
  }
  flush();
}
