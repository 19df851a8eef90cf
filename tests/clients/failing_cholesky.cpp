// A preload that makes every Cholesky factorisation of the CPU back end fail. The back end alone
// asks LAPACK for a lower triangle, so CP2K's own factorisations still work.
#include <dlfcn.h>

#include <cstddef>

extern "C" void dpotrf_(const char* triangle, const int* n, double* a, const int* stride, int* info,
                        size_t length) {
  static auto* const real = reinterpret_cast<decltype(&dpotrf_)>(dlsym(RTLD_NEXT, "dpotrf_"));
  real(triangle, n, a, stride, info, length);
  if (*triangle == 'L') *info = 1;
}
