// A test steers the stand-in for libcuda.so.1 through these functions. The same library stands in
// for cuBLAS and cuSOLVER if SMMFORGE_CUBLAS and SMMFORGE_CUSOLVER name it. These variables are
// read at cuInit:
//
//   STANDIN_ARCHS    one GPU for each, as "90,80"; default 90
//   STANDIN_DRIVER   its CUDA version, as 12040; default 13000
//   STANDIN_MACHINE  part of each GPU's UUID; processes that differ in it share no GPU
//   STANDIN_MEMORY   megabytes on each GPU; default 256
#pragma once

#include <cuda.h>

extern "C" {

// The next call of the function, such as "cuLaunchKernelEx", does nothing and returns `result`.
// For a function of cuBLAS, the result is a cublasStatus_t.
void standin_fail_next(const char* function, CUresult result);

// After `spared` more calls of the function have succeeded, the next `times` calls fail in that
// way.
void standin_fail_later(const char* function, CUresult result, int spared, int times);

// Returns the bytes that are allocated on the first GPU. `peak` gets the most since the last call.
size_t standin_used(size_t* peak);

// Returns the bytes that the first GPU's pool keeps for reuse, which other processes could not
// have.
size_t standin_spare();

// Sets the memory of each GPU from now on.
void standin_set_memory(size_t bytes);

// Returns true if this thread is in a call of the driver.
bool standin_is_inside();

int standin_calls(const char* function);

// Returns the math mode in which cuBLAS did its last product.
int standin_cublas_math_mode();

// Returns true if the GPU's primary context has been opened.
bool standin_is_open(int ordinal);
}
