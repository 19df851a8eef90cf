// The stand-in driver's GPUs and contexts. A GPU has two multiprocessors.
#include <cstdio>

#include "tests/driver/state.hpp"

namespace standin {
namespace {

int attribute_of(int arch, CUdevice_attribute which) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return arch / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return arch % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return 2;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return (arch == 90 ? 227 : (arch == 80 ? 163 : 64)) << 10;
    default:
      return 0;
  }
}

}  // namespace

void offer_devices() {
  STANDIN(cuDriverGetVersion, [](int* version) { *version = state().version; });
  STANDIN(cuGetErrorString, [](CUresult result, const char** message) {
    *message = result == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "stand-in error";
  });
  STANDIN(cuDeviceGetCount, [](int* count) { *count = static_cast<int>(state().contexts.size()); });
  STANDIN(cuDeviceGet, [](CUdevice* device, int ordinal) { *device = ordinal; });
  STANDIN(cuDeviceGetName, [](char* name, int length, CUdevice device) {
    std::snprintf(name, length, "Stand-in-%d", state().contexts.at(device).arch);
  });
  STANDIN(cuDeviceGetAttribute, [](int* value, CUdevice_attribute which, CUdevice device) {
    *value = attribute_of(state().contexts.at(device).arch, which);
  });
  // As with slices under MIG, the GPUs have one address on the bus and differ only in this.
  Offer<CUresult(CUuuid*, CUdevice)>::as("cuDeviceGetUuid", [](CUuuid* uuid, CUdevice device) {
    *uuid = {{static_cast<char>(device + 1)}};
    state().machine.copy(uuid->bytes + 1, sizeof uuid->bytes - 1);
  });
  STANDIN(cuDevicePrimaryCtxRetain, [](CUcontext* context, CUdevice device) {
    *context = &state().contexts.at(device);
    if ((*context)->id == 0) (*context)->id = ++state().last_id;
  });
  STANDIN(cuCtxGetCurrent, [](CUcontext* context) { *context = current; });
  STANDIN(cuCtxSetCurrent, [](CUcontext context) { current = context; });
  STANDIN(cuCtxGetId, [](CUcontext context, unsigned long long* id) {
    *id = context->id;
    return *id == 0 ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_SUCCESS;
  });
  STANDIN(cuCtxGetDevice, [](CUdevice* device) {
    if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    *device = current->ordinal;
    return CUDA_SUCCESS;
  });
  STANDIN(cuCtxSynchronize, [] { return may_disturb() != CUDA_SUCCESS ? may_disturb() : drain(); });
  STANDIN(cuCtxGetStreamPriorityRange, [](int* least, int* greatest) {
    *least = 0;
    *greatest = -5;
  });
}

}  // namespace standin
