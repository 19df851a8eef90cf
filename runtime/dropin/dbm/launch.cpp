#include "runtime/dropin/dbm/interface.hpp"
#include "runtime/dropin/process.hpp"

void dbm_multiply_gpu_launch_kernel(void* stream, double alpha, int count,
                                    const int32_t* host_tasks, const int32_t* device_tasks,
                                    const double* a, const double* b, double* c) {
  using namespace smmforge;
  dropin::must_succeed(__func__, [&] {
    const smmforge_mixed mixed{sizeof mixed, SMMFORGE_F64, 0, INT32_MAX, 0, &alpha, device_tasks};
    require_ok(smmforge_multiply_mixed(&dropin::context(), &mixed, host_tasks, count, a, b, c,
                                       stream, nullptr));
  });
}
