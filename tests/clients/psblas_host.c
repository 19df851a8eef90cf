/* As much of PSBLAS as decides how its drop-in is linked and called. With LIBRARY it is PSBLAS's
 * own HLG code, with CALLER the library that calls that, and else the program. */
#include <stdio.h>
#include <string.h>

struct vectors {
  int count, size, pitch;
  double* data;
};

int FallocHllDevice(void** matrix, int hack_size, int rows, int entries, int slots, int type,
                    int base);
int psiCopyCooToHlgDouble(int rows, int cols, int entries, int hack_size, int hacks, int slots,
                          int* irn, int* hack_offsets, int* idisp, int* ja, double* val,
                          void* matrix);
int spmvHllDeviceDouble(void* matrix, double alpha, void* x, double beta, void* y);
int multiply(void);

#if defined(LIBRARY)

int FallocHllDevice(void** matrix, int hack_size, int rows, int entries, int slots, int type,
                    int base) {
  return puts("PSBLAS's own");
}

#elif defined(CALLER)

static int asked_for_stream;

void* psb_cudaGetStream(void) {
  ++asked_for_stream;
  return NULL;
}

/* Like PSBLAS's, it pays no heed to the pitch, unless it is MENDED. */
int writeMultiVecDeviceDoubleR2(struct vectors* to, double* host, int host_pitch) {
  for (int column = 0; column < to->count; ++column) {
    const int from = column * (MENDED ? host_pitch : to->pitch);
    memcpy(to->data + column * to->pitch, host + from, sizeof(double) * to->pitch);
  }
  return 0;
}

int multiply(void) {
  double host[6] = {1, 2, 3, 4}, val[] = {10, 1, 2}, x_data[6], y_data[6] = {0};
  int irn[] = {2, 1}, offsets[] = {0, 64}, idisp[] = {0, 2, 3}, ja[] = {1, 2, 2};
  struct vectors x = {2, 2, 3, x_data}, y = {2, 2, 3, y_data};
  void* matrix = NULL;
  if (FallocHllDevice(&matrix, 32, 2, 3, 64, 2, 1) ||
      psiCopyCooToHlgDouble(2, 2, 3, 32, 1, 64, irn, offsets, idisp, ja, val, matrix) ||
      writeMultiVecDeviceDoubleR2(&x, host, 2) || spmvHllDeviceDouble(matrix, 1, &x, 0, &y))
    return 1;
  for (int i = 0; i < 5; ++i) printf("%g ", y_data[i]);
  printf("on %d streams\n", asked_for_stream);
  return 0;
}

#else

int main(void) { return multiply(); }

#endif
