// The C functions behind PSBLAS's HLG matrices. Arrays are host memory, with PSBLAS's own names.
// They return 0 for success, 1 for unsupported, 2 for unspecified and 3 for out of memory.
#pragma once

namespace smmforge::psblas {

using Float = float;
using Double = double;
__extension__ using FloatComplex = _Complex float;
__extension__ using DoubleComplex = _Complex double;

// `data` is device memory.
struct MultiVector {
  int count;
  int size;
  int pitch;
  void* data;
};

}  // namespace smmforge::psblas

#pragma GCC visibility push(default)
extern "C" {

int FallocHllDevice(void** matrix, unsigned hack_size, unsigned rows, unsigned entries,
                    unsigned slots, unsigned element_type, unsigned first_index);
void freeHllDevice(void* matrix);
int getHllDeviceParams(void* matrix, int* hack_size, int* rows, int* entries, int* slots,
                       int* hacks, int* first_index, int* mean_row_length);

#define SMMFORGE_DECLARE_HLG(T)                                                                    \
  int psiCopyCooToHlg##T(int rows, int cols, int entries, int hack_size, int hacks, int slots,     \
                         int* irn, int* hack_offsets, int* idisp, int* ja,                         \
                         smmforge::psblas::T* val, void* matrix);                                  \
  int writeHllDevice##T(void* matrix, smmforge::psblas::T* val, int* ja, int* hack_offsets,        \
                        int* irn, int* idiag);                                                     \
  int readHllDevice##T(void* matrix, smmforge::psblas::T* val, int* ja, int* hack_offsets,         \
                       int* irn, int* idiag);                                                      \
  int spmvHllDevice##T(void* matrix, smmforge::psblas::T alpha, void* x, smmforge::psblas::T beta, \
                       void* y);
SMMFORGE_DECLARE_HLG(Float)
SMMFORGE_DECLARE_HLG(Double)
SMMFORGE_DECLARE_HLG(FloatComplex)
SMMFORGE_DECLARE_HLG(DoubleComplex)
#undef SMMFORGE_DECLARE_HLG

// PSBLAS's own, which are null in a program without it.
[[gnu::weak]] void* psb_cudaGetHandle();
[[gnu::weak]] void* psb_cudaGetStream();
[[gnu::weak]] int writeMultiVecDeviceDoubleR2(void* vectors, double* host, int host_pitch);
}
#pragma GCC visibility pop
