// DBCSR's accelerator interface, as of 2.5 and later. The drop-in defines these functions, and the
// bench finds them in a peer library. Unless noted, 0 means success.
#pragma once

#include <cstddef>

#include "generator/core/type.hpp"

#pragma GCC visibility push(default)
extern "C" {

int c_dbcsr_acc_init();
int c_dbcsr_acc_finalize();
void c_dbcsr_acc_clear_errors();
int c_dbcsr_acc_get_ndevices(int* count);
int c_dbcsr_acc_set_active_device(int ordinal);
int c_dbcsr_acc_device_synchronize();

int c_dbcsr_acc_stream_priority_range(int* least, int* greatest);
int c_dbcsr_acc_stream_create(void** stream, const char* name, int priority);
int c_dbcsr_acc_stream_destroy(void* stream);
int c_dbcsr_acc_stream_sync(void* stream);
int c_dbcsr_acc_stream_wait_event(void* stream, void* event);

int c_dbcsr_acc_event_create(void** event);
int c_dbcsr_acc_event_destroy(void* event);
int c_dbcsr_acc_event_record(void* event, void* stream);
int c_dbcsr_acc_event_query(void* event, int* done);
int c_dbcsr_acc_event_synchronize(void* event);

int c_dbcsr_acc_dev_mem_allocate(void** pointer, size_t bytes);
int c_dbcsr_acc_dev_mem_deallocate(void* pointer);
int c_dbcsr_acc_dev_mem_set_ptr(void** pointer, void* base, size_t offset);
int c_dbcsr_acc_host_mem_allocate(void** pointer, size_t bytes, void* stream);
int c_dbcsr_acc_host_mem_deallocate(void* pointer, void* stream);
int c_dbcsr_acc_memcpy_h2d(const void* from, void* to, size_t bytes, void* stream);
int c_dbcsr_acc_memcpy_d2h(const void* from, void* to, size_t bytes, void* stream);
int c_dbcsr_acc_memcpy_d2d(const void* from, void* to, size_t bytes, void* stream);
int c_dbcsr_acc_memset_zero(void* pointer, size_t offset, size_t bytes, void* stream);
int c_dbcsr_acc_dev_mem_info(size_t* free, size_t* total);

int libsmm_acc_init();
int libsmm_acc_finalize();
int libsmm_acc_is_thread_safe();  // 1 or 0
int libsmm_acc_gpu_warp_size();

// 10 is success with an untuned kernel. A negative value leaves the stack to the caller.
int libsmm_acc_process(const int* host_stack, const int* device_stack, int count, int datatype,
                       const void* a, const void* b, void* c, int m, int n, int k,
                       int max_kernel_dim, int uniform, void* stack_stream, void* c_stream);
int libsmm_acc_transpose(const int* offsets, int first, int count, void* data, int datatype, int m,
                         int n, int max_kernel_dim, void* stream);
int c_calculate_norms(const double* data, int count, const int* offsets, const int* lengths,
                      float* norms, void* stream);

int cuda_nvtx_range_push_cu(const char* message);
int cuda_nvtx_range_pop_cu();
void cuda_nvtx_name_osthread_cu(char* name);

// DBCSR itself provides these two, and libsmm_acc needs them.
void c_dbcsr_timeset(const char** name, const int* length, int* handle);
void c_dbcsr_timestop(const int* handle);
}
#pragma GCC visibility pop

namespace smmforge::dbcsr {

inline constexpr int kHostEntryInts = 7;  // m, n, k, a, b, c and the number of the C block
inline constexpr int kUntuned = 10;

constexpr int datatype_of(Type type) {
  return (is_complex(type) ? 5 : 1) + (is_double(type) ? 2 : 0);
}

}  // namespace smmforge::dbcsr
