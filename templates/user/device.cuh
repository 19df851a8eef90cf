// smmforge's product of small blocks, for use inside other kernels. It is installed as
// <smmforge_device.cuh>, and docs/kernels.md describes it.
//
// Data: blocks are column-major, in shared or in global memory, and aligned to their element only.
//
// Threads: a team of consecutive warps holds one block of C in its registers. All lanes of the team
// must make each call together, and blockDim.x must be a multiple of the team's threads.
#pragma once

#include "smm/engines.cuh"

namespace smmforge::device {

using kernel::c128;
using kernel::c64;

// Any of these may be a tunable of the calling kernel. They change the speed and the rounding only.
struct Tuning {
  int tensor_cores = 1;  // They serve double and c128 from sm_80 on. Otherwise this is ignored.
  int warps_m = 1;       // The team has warps_m * warps_n warps.
  int warps_n = 1;
  int depth = 3;  // So many steps over k are loaded together.
};

// A block of B is stored K x N, or transposed as N x K.
enum class Layout { kNormal, kTransposed };

#ifdef __CUDA_ARCH__
inline constexpr int kArch = __CUDA_ARCH__ / 10;
#else
inline constexpr int kArch = 0;
#endif

// Sums products of an M x K block and a K x N block. The sums start at zero.
template <class T, int M, int N, int K, Tuning Tuned = Tuning{}, Layout OfB = Layout::kNormal>
class BlockProduct {
  static_assert(M > 0 && N > 0 && K > 0 && Tuned.warps_m > 0 && Tuned.warps_n > 0 &&
                Tuned.depth > 0);
  using Math = kernel::smm::Math;
  static constexpr bool kDouble = sizeof(T) == (kernel::kIsComplex<T> ? 16 : 8);
  static constexpr Math kMath = Tuned.tensor_cores == 0 || !kDouble || kArch < 80
                                    ? Math::kFma
                                    : (kArch < 90 ? Math::kMma8 : Math::kMma16);
  static constexpr int kTileM = (M + 8 * Tuned.warps_m - 1) / (8 * Tuned.warps_m);
  static constexpr int kTileN = (N + 8 * Tuned.warps_n - 1) / (8 * Tuned.warps_n);
  using Engine = kernel::smm::EngineFor<T, kMath, kTileM, kTileN>;
  static constexpr int kSteps = (K + Engine::kDepth - 1) / Engine::kDepth;
  static constexpr bool kTransposed = OfB == Layout::kTransposed;

 public:
  static constexpr int kWarps = Tuned.warps_m * Tuned.warps_n;
  static constexpr int kThreads = kWarps * kernel::kWarpSize;

  // The shared memory that one team lends to add_atomically.
  struct alignas(16) Scratch {
    T elements[M * N + 16 / sizeof(T)];
  };

  SMMFORGE_INLINE BlockProduct() {
    const int warp = kWarps == 1 ? 0 : kernel::warp_index() % kWarps;
    top_ = warp % Tuned.warps_m * 8 * kTileM;
    left_ = warp / Tuned.warps_m * 8 * kTileN;
  }

  // Adds A * B. `lda` and `ldb` count the elements from one stored column to the next.
  SMMFORGE_INLINE void add(const T* a, const T* b, int lda = M, int ldb = kTransposed ? N : K) {
    add_mapped(
        a, b, [](int /*row*/, int /*k*/, T value) { return value; }, lda, ldb);
  }

  // Adds (factor * A) * B.
  SMMFORGE_INLINE void add_scaled(T factor, const T* a, const T* b, int lda = M,
                                  int ldb = kTransposed ? N : K) {
    add_mapped(
        a, b, [factor](int /*row*/, int /*k*/, T value) { return factor * value; }, lda, ldb);
  }

  // Adds the product in which map(row, k, value) takes the place of each element of A.
  template <class Map>
  SMMFORGE_INLINE void add_mapped(const T* a, const T* b, Map map, int lda = M,
                                  int ldb = kTransposed ? N : K) {
    SMMFORGE_UNROLL
    for (int first = 0; first < kSteps; first += Tuned.depth) {
      T of_a[Tuned.depth][Engine::kFragmentsA];
      T of_b[Tuned.depth][Engine::kFragmentsB];
      SMMFORGE_UNROLL
      for (int step = 0; step < Tuned.depth; ++step) {
        if (first + step >= kSteps) continue;
        const int k = k_at(first + step);
        SMMFORGE_UNROLL
        for (int i = 0; i < Engine::kFragmentsA; ++i) of_a[step][i] = *(a + k * lda + row_at(i));
        SMMFORGE_UNROLL
        for (int j = 0; j < Engine::kFragmentsB; ++j)
          of_b[step][j] = kTransposed ? *(b + k * ldb + col_at(j)) : *(b + col_at(j) * ldb + k);
      }
      SMMFORGE_UNROLL
      for (int step = 0; step < Tuned.depth; ++step) {
        if (first + step < kSteps) multiply(first + step, of_a[step], of_b[step], map);
      }
    }
  }

  // Calls visit(row, column, sum) once for each element of C, each on the lane that holds it. This
  // and the functions below set the sums back to zero.
  template <class Visit>
  SMMFORGE_INLINE void drain(Visit visit) {
    engine_.drain([&](int row, int col, T sum) {
      if (top_ + row < M && left_ + col < N) visit(top_ + row, left_ + col, sum);
    });
  }

  // Sets C to the sums.
  SMMFORGE_INLINE void store(T* c, int ldc = M) {
    drain([&](int row, int col, T sum) { c[row + col * ldc] = sum; });
  }

  // Adds the sums to a block of C in global memory, to which other teams may add at the same time.
  SMMFORGE_INLINE void add_atomically(T* c, int ldc = M) {
    drain([&](int row, int col, T sum) { kernel::atomic_add(c + (row + col * ldc), sum); });
  }

  // Does the same for a packed block. From sm_90 on, a team of one warp adds doubles in one bulk
  // operation, which is faster where C changes every few products.
  SMMFORGE_INLINE void add_atomically(T* c, Scratch& scratch) {
    if constexpr (kArch < 90 || !kDouble || kWarps > 1) {
      add_atomically(c);
    } else {
      T* tile = scratch.elements + kernel::misalignment(c);
      kernel::await_bulk_sources();
      kernel::sync_warp();  // The bulk engine has now read the last block from the scratch.
      store(tile);
      kernel::fence_before_bulk();
      kernel::sync_warp();
      lent_ = true;
      if (kernel::lane_index() != 0) return;
      const kernel::Range middle = kernel::aligned_part(c, M * N);
      const int bytes = (middle.end - middle.begin) * static_cast<int>(sizeof(T));
      if (bytes > 0) kernel::add_bulk(c + middle.begin, tile + middle.begin, bytes);
      if (middle.begin > 0) kernel::atomic_add(c, tile[0]);
      if (middle.end < M * N) kernel::atomic_add(c + middle.end, tile[middle.end]);
    }
  }

  // The scratch must stay as it is until the bulk engine has read it.
  SMMFORGE_INLINE ~BlockProduct() {
    if (lent_) kernel::await_bulk_sources();
  }

 private:
  // A lane beyond the block's edge repeats the last row or column, so that no load needs a branch.
  // Its sums are never drained.
  SMMFORGE_INLINE int row_at(int i) const {
    const int row = top_ + 8 * i + Engine::row_lane();
    return 8 * (kTileM * (Tuned.warps_m - 1) + i + 1) <= M ? row : kernel::smaller(row, M - 1);
  }

  SMMFORGE_INLINE int col_at(int j) const {
    const int col = left_ + Engine::kColStep * j + Engine::col_lane();
    const bool inside = 8 * kTileN * (Tuned.warps_n - 1) + Engine::kColStep * (j + 1) <= N;
    return inside ? col : kernel::smaller(col, N - 1);
  }

  static SMMFORGE_INLINE int k_at(int step) {
    const int k = step * Engine::kDepth + Engine::k_lane();
    return (step + 1) * Engine::kDepth <= K ? k : kernel::smaller(k, K - 1);
  }

  template <class Map>
  SMMFORGE_INLINE void multiply(int step, T (&a)[Engine::kFragmentsA], T (&b)[Engine::kFragmentsB],
                                Map& map) {
    // Beyond the end of k both become zero, since either may be infinite.
    const bool exists =
        (step + 1) * Engine::kDepth <= K || step * Engine::kDepth + Engine::k_lane() < K;
    SMMFORGE_UNROLL
    for (int i = 0; i < Engine::kFragmentsA; ++i) {
      const T mapped = map(row_at(i), k_at(step), a[i]);
      a[i] = exists ? mapped : T{};
    }
    SMMFORGE_UNROLL
    for (int j = 0; j < Engine::kFragmentsB; ++j) b[j] = exists ? b[j] : T{};
    engine_.step(a, b, M, N);
  }

  Engine engine_;
  int top_;  // The warp's tile starts at this row and column of C.
  int left_;
  bool lent_ = false;
};

}  // namespace smmforge::device
