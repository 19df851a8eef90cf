// Stands for a CP2K that the preload cannot take over. As a library it has a solver with more
// arguments than today's, and the version in $FAKE_VERSION. As a program it calls that solver.
#include <cstdio>
#include <cstdlib>

extern "C" {

void dbm_library_init();
void __iterate_matrix_MOD_invert_hotelling(int*, int*, int*, int*, int*, int*, int*, int*, int*,
                                           int*, int*, int*, int*, int*, int*, int* last);

#ifdef AS_LIBRARY
void dbm_library_init() {}

void cp2k_get_version(char* to, int size) {
  std::snprintf(to, size, "CP2K version %s", std::getenv("FAKE_VERSION"));
}

void __iterate_matrix_MOD_invert_hotelling(int*, int*, int*, int*, int*, int*, int*, int*, int*,
                                           int*, int*, int*, int*, int*, int*, int* last) {
  *last = 42;
}
#endif
}

#ifndef AS_LIBRARY
int main() {
  int answer = 0;
  int* none = nullptr;
  dbm_library_init();
  __iterate_matrix_MOD_invert_hotelling(none, none, none, none, none, none, none, none, none, none,
                                        none, none, none, none, none, &answer);
  std::printf("%d\n", answer);
}
#endif
