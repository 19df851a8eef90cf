#include "runtime/dropin/dbm/interface.hpp"
#include "runtime/dropin/process.hpp"
#include "runtime/ops/stacks/multiply.hpp"

void dbm_multiply_gpu_launch_kernel(void* stream, double alpha, int count,
                                    const int32_t* host_tasks, const int32_t* device_tasks,
                                    const double* a, const double* b, double* c) {
  using namespace smmforge;
  dropin::must_succeed(__func__, [&] {
    const ops::MixedStack stack{.transpose_limit = INT32_MAX,
                                .tasks = host_tasks,
                                .device_tasks = device_tasks,
                                .count = count};
    ops::multiply_stack(dropin::context(), stack, {a, b, c, alpha}, stream);
  });
}
