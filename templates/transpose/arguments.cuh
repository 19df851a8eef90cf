// What the host and the transpose kernel agree on.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::transpose {

struct Arguments {
  const int* offsets;
  void* data;
  void* spill;  // a stage for each thread block; needed only for blocks past kGenericStageBytes
  int spills;
  int count;
  int rows;
  int cols;
};

struct Specialisation {
  int rows;  // 0 in the generic kernel
  int cols;
  int threads;
  int unroll;       // loads that a thread has in flight
  int stage_bytes;  // of shared memory
};

inline constexpr int kGenericStageBytes = 48 << 10;

// An odd pitch spreads a row of the stage over the banks.
SMMFORGE_INLINE constexpr int pitch_of(int rows) { return rows | 1; }

// How many blocks a thread block stages together; 0 if not even one fits in shared memory.
// NVRTC 12.0 crashes on a reference to a template argument, so `spec` is a copy.
SMMFORGE_INLINE constexpr int blocks_per_stage(Specialisation spec, int rows, int cols,
                                               int element_bytes) {
  const int fit = spec.stage_bytes / element_bytes / (pitch_of(rows) * cols);
  return smaller(fit, larger(1, spec.threads * spec.unroll / (rows * cols)));
}

}  // namespace smmforge::kernel::transpose
