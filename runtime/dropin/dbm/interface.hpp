// The GPU kernel entry of CP2K's DBM, as of April 2025 and later.
#pragma once

#include <cstdint>

// C += alpha * A * B, with B stored transposed. A task is m, n, k and 0-based offsets into a, b and
// c; both arrays hold the same tasks. `stream` is a cudaStream_t.
extern "C" [[gnu::visibility("default")]] void dbm_multiply_gpu_launch_kernel(
    void* stream, double alpha, int count, const int32_t* host_tasks, const int32_t* device_tasks,
    const double* a, const double* b, double* c);
