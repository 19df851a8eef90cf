// DBCSR's calls for computing, on top of smmforge.h.
#include <algorithm>

#include "runtime/dropin/dbcsr/devices.hpp"
#include "runtime/dropin/dbcsr/interface.hpp"
#include "runtime/dropin/process.hpp"

using namespace smmforge;
using namespace smmforge::dbcsr;

namespace {

int32_t type_with(int datatype) {
  const auto* type = std::ranges::find(kTypes, datatype, datatype_of);
  if (type == kTypes.end()) refuse("datatype is {}, but must be 1, 3, 5 or 7", datatype);
  return static_cast<int32_t>(*type);
}

}  // namespace

int libsmm_acc_init() { return dropin::status_of(__func__, dropin::context); }

int libsmm_acc_finalize() {
  dropin::finalize();
  return 0;
}

int libsmm_acc_is_thread_safe() {
  bool safe = true;
  dropin::status_of(__func__, [&] { safe = dropin::settings().dbcsr_thread_safe; });
  return safe ? 1 : 0;
}

int libsmm_acc_gpu_warp_size() { return 32; }

// A refusal would send the stack to the CPU in silence, or under G2G give a wrong result.
int libsmm_acc_process(const int* host_stack, const int* device_stack, int count, int datatype,
                       const void* a, const void* b, void* c, int m, int n, int k,
                       int max_kernel_dim, int uniform, void* stack_stream, void* /*c_stream*/) {
  int status = 0;
  dropin::must_succeed(__func__, [&] {
    smmforge_context& context = dropin::context();
    Stream stream = bound(stack_stream).native;
    const int32_t type = type_with(datatype);
    smmforge_source source{};
    if (uniform == 0) {
      const smmforge_mixed mixed{sizeof mixed, type,   kHostEntryInts, max_kernel_dim, 1,
                                 nullptr,      nullptr};
      require_ok(
          smmforge_multiply_mixed(&context, &mixed, host_stack, count, a, b, c, stream, &source));
    } else {
      const auto layout =
          std::max(n, k) <= max_kernel_dim ? SMMFORGE_B_TRANSPOSED : SMMFORGE_B_NORMAL;
      const smmforge_product product{sizeof product, m, n, k, type, layout, 1, nullptr};
      require_ok(smmforge_multiply_stack(&context, &product, device_stack, count, a, b, c, stream,
                                         &source));
    }
    if (context.settings.dbcsr_marks_untuned && source != SMMFORGE_SOURCE_EXACT) status = kUntuned;
  });
  return status;
}

int libsmm_acc_transpose(const int* offsets, int first, int count, void* data, int datatype, int m,
                         int n, int max_kernel_dim, void* stream) {
  if (std::max(m, n) > max_kernel_dim) return 0;
  return dropin::status_of(__func__, [&] {
    require_ok(smmforge_transpose_blocks(&dropin::context(), type_with(datatype), m, n,
                                         offsets + first, count, data, bound(stream).native,
                                         nullptr));
  });
}

int c_calculate_norms(const double* data, int count, const int* offsets, const int* lengths,
                      float* norms, void* stream) {
  return dropin::status_of(__func__, [&] {
    require_ok(smmforge_block_norms(&dropin::context(), SMMFORGE_F64, offsets, lengths, count, data,
                                    norms, bound(stream).native, nullptr));
  });
}
