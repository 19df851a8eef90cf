// The CUDA driver, opened at run time.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "generator/core/device_info.hpp"

namespace smmforge {

// X(member, function). Every function is asked for by its plain name as it was in CUDA 12.0; cuda.h
// gives each of these the same signature as then.
#define SMMFORGE_DRIVER_FUNCTIONS(X)                          \
  X(driver_version, cuDriverGetVersion)                       \
  X(error_string, cuGetErrorString)                           \
  X(device_count, cuDeviceGetCount)                           \
  X(device, cuDeviceGet)                                      \
  X(device_name, cuDeviceGetName)                             \
  X(device_attribute, cuDeviceGetAttribute)                   \
  X(retain_primary, cuDevicePrimaryCtxRetain)                 \
  X(current, cuCtxGetCurrent)                                 \
  X(set_current, cuCtxSetCurrent)                             \
  X(context_id, cuCtxGetId)                                   \
  X(context_device, cuCtxGetDevice)                           \
  X(context_synchronize, cuCtxSynchronize)                    \
  X(priority_range, cuCtxGetStreamPriorityRange)              \
  X(load_module, cuModuleLoadData)                            \
  X(module_function, cuModuleGetFunction)                     \
  X(function_attribute, cuFuncGetAttribute)                   \
  X(set_function_attribute, cuFuncSetAttribute)               \
  X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor)   \
  X(launch, cuLaunchKernelEx)                                 \
  X(memory_info, cuMemGetInfo)                                \
  X(address_range, cuMemGetAddressRange)                      \
  X(allocate, cuMemAlloc)                                     \
  X(release, cuMemFree)                                       \
  X(create_pool, cuMemPoolCreate)                             \
  X(set_pool_attribute, cuMemPoolSetAttribute)                \
  X(pool_attribute, cuMemPoolGetAttribute)                    \
  X(trim_pool, cuMemPoolTrimTo)                               \
  X(allocate_in_order, cuMemAllocFromPoolAsync)               \
  X(release_in_order, cuMemFreeAsync)                         \
  X(allocate_pinned, cuMemHostAlloc)                          \
  X(release_pinned, cuMemFreeHost)                            \
  X(pin, cuMemHostRegister)                                   \
  X(unpin, cuMemHostUnregister)                               \
  X(copy_to_device, cuMemcpyHtoDAsync)                        \
  X(copy_to_host, cuMemcpyDtoHAsync)                          \
  X(copy_within, cuMemcpyDtoDAsync)                           \
  X(fill, cuMemsetD8Async)                                    \
  X(create_stream, cuStreamCreateWithPriority)                \
  X(destroy_stream, cuStreamDestroy)                          \
  X(stream_id, cuStreamGetId)                                 \
  X(stream_context, cuStreamGetCtx)                           \
  X(stream_synchronize, cuStreamSynchronize)                  \
  X(stream_wait, cuStreamWaitEvent)                           \
  X(create_event, cuEventCreate)                              \
  X(destroy_event, cuEventDestroy)                            \
  X(record_event, cuEventRecord)                              \
  X(query_event, cuEventQuery)                                \
  X(event_synchronize, cuEventSynchronize)                    \
  X(elapsed_time, cuEventElapsedTime)                         \
  X(capture_status, cuStreamIsCapturing)                      \
  X(begin_capture, cuStreamBeginCapture)                      \
  X(end_capture, cuStreamEndCapture)                          \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode) \
  X(instantiate_graph, cuGraphInstantiateWithFlags)           \
  X(create_user_object, cuUserObjectCreate)                   \
  X(give_to_graph, cuGraphRetainUserObject)                   \
  X(launch_graph, cuGraphLaunch)                              \
  X(destroy_executable, cuGraphExecDestroy)                   \
  X(destroy_graph, cuGraphDestroy)

// Its signature in CUDA 12.0, which later headers have changed.
using CaptureInfo = CUresult(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                             const CUgraphNode**, size_t*);

struct Driver {
#define SMMFORGE_MEMBER(member, function) decltype(&(function)) member = nullptr;  // NOLINT
  SMMFORGE_DRIVER_FUNCTIONS(SMMFORGE_MEMBER)
#undef SMMFORGE_MEMBER
  CaptureInfo* capture_info = nullptr;
  CUresult (*device_uuid)(CUuuid*, CUdevice) = nullptr;  // CUDA 12 and 13 declare it differently
  int version = 0;                                       // 13000 for CUDA 13.0
};

// Opens and initialises the driver on first use, for the rest of the process. Fails if it cannot.
const Driver& cuda();

// Whether this is the child of a process that had opened the driver. It must not call the driver.
bool is_forked();
void refuse_if_forked();

// Not after a fork or a reset. What was made in it is then gone, and its address may be another's.
bool is_alive(CUcontext context, uint64_t id);

[[noreturn]] void fail_in_driver(CUresult result, const char* doing);

inline void check(CUresult result, const char* doing) {
  if (result != CUDA_SUCCESS) fail_in_driver(result, doing);
}

inline CUdeviceptr device_address(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

DeviceInfo describe_cuda_device(CUdevice device);

// Makes a stream's context current, and puts back what the thread had.
class ContextScope {
 public:
  explicit ContextScope(CUstream stream);
  ContextScope(const ContextScope&) = delete;
  ~ContextScope();

  // Unique in the process, even across device resets.
  uint64_t id() const { return id_; }
  CUcontext context() const { return context_; }
  DeviceInfo device() const;

 private:
  CUcontext before_ = nullptr;
  CUcontext context_ = nullptr;
  unsigned long long id_ = 0;
};

// Lets this thread load and allocate while a stream is being captured.
class RelaxedCapture {
 public:
  RelaxedCapture() { cuda().exchange_capture_mode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { cuda().exchange_capture_mode(&mode_); }

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace smmforge
