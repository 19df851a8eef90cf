// libxsmm behind as much of DBCSR's accelerator interface as `smmforge bench --against` uses: one
// thread, host memory, and one JIT kernel call per entry that prefetches the next entry's blocks.
#include <libxsmm.h>
#include <sys/sysinfo.h>

#include <cstdlib>
#include <cstring>

#include "runtime/dropin/dbcsr/interface.hpp"

namespace {

int copy(const void* from, void* to, size_t bytes) {
  std::memcpy(to, from, bytes);
  return 0;
}

}  // namespace

int c_dbcsr_acc_init() {
  libxsmm_init();
  return 0;
}

int c_dbcsr_acc_finalize() { return 0; }
int c_dbcsr_acc_set_active_device(int ordinal) { return ordinal; }
int c_dbcsr_acc_stream_destroy(void* /*stream*/) { return 0; }
int c_dbcsr_acc_stream_sync(void* /*stream*/) { return 0; }

int c_dbcsr_acc_stream_create(void** stream, const char* /*name*/, int /*priority*/) {
  static void* no_cuda_stream = nullptr;
  *stream = &no_cuda_stream;
  return 0;
}

int c_dbcsr_acc_dev_mem_allocate(void** pointer, size_t bytes) {
  return posix_memalign(pointer, 256, bytes);
}

int c_dbcsr_acc_dev_mem_deallocate(void* pointer) {
  std::free(pointer);
  return 0;
}

int c_dbcsr_acc_dev_mem_info(size_t* free, size_t* total) {
  struct sysinfo machine {};
  sysinfo(&machine);
  *free = machine.freeram * machine.mem_unit;
  *total = machine.totalram * machine.mem_unit;
  return 0;
}

int c_dbcsr_acc_memcpy_h2d(const void* from, void* to, size_t bytes, void* /*stream*/) {
  return copy(from, to, bytes);
}

int c_dbcsr_acc_memcpy_d2h(const void* from, void* to, size_t bytes, void* /*stream*/) {
  return copy(from, to, bytes);
}

int c_dbcsr_acc_memcpy_d2d(const void* from, void* to, size_t bytes, void* /*stream*/) {
  return copy(from, to, bytes);
}

int libsmm_acc_process(const int* /*host_stack*/, const int* device_stack, int count, int datatype,
                       const void* a, const void* b, void* c, int m, int n, int k,
                       int max_kernel_dim, int uniform, void* /*stack_stream*/,
                       void* /*c_stream*/) {
  if (uniform != 1 || datatype != smmforge::dbcsr::datatype_of(smmforge::Type::kF64)) return -1;
  const bool transposed = n <= max_kernel_dim && k <= max_kernel_dim;
  const int flags = transposed ? LIBXSMM_GEMM_FLAG_TRANS_B : LIBXSMM_GEMM_FLAG_NONE;
  const int prefetch = LIBXSMM_PREFETCH_AUTO;
  const int ldb = transposed ? n : k;
  const double one = 1;
  const auto kernel = libxsmm_dmmdispatch(m, n, k, &m, &ldb, &m, &one, &one, &flags, &prefetch);
  if (kernel == nullptr) return -1;
  const auto* a_data = static_cast<const double*>(a);
  const auto* b_data = static_cast<const double*>(b);
  auto* c_data = static_cast<double*>(c);
  for (const int* now = device_stack; count > 0; --count, now += 3) {
    const int* next = count > 1 ? now + 3 : now;
    kernel(&a_data[now[0] - 1], &b_data[now[1] - 1], &c_data[now[2] - 1], &a_data[next[0] - 1],
           &b_data[next[1] - 1], &c_data[next[2] - 1]);
  }
  return 0;
}
