// DBCSR's calls for devices, streams, events and memory.
#include <algorithm>

#include "runtime/dropin/dbcsr/devices.hpp"
#include "runtime/dropin/dbcsr/interface.hpp"
#include "runtime/dropin/process.hpp"

using namespace smmforge;
using namespace smmforge::dbcsr;
using dropin::status_of;

namespace {

// Calls act(device, native handle).
template <class Act>
int on_handle(const char* function, const void* handle, const Act& act) {
  return status_of(function, [&] {
    const auto [native, owner] = bound(handle);
    act(*owner->device, native);
  });
}

template <class Destroy>
int destroy_handle(const char* function, void* handle, Destroy destroy) {
  const std::unique_ptr<Handle> owned(static_cast<Handle*>(handle));
  return owned ? on_handle(function, handle, std::mem_fn(destroy)) : 0;
}

int copy_bytes(const char* function, Direction direction, const void* from, void* to, size_t bytes,
               void* stream) {
  return on_handle(function, stream, [&](const Device& device, Stream native) {
    device.copy(direction, to, from, bytes, native);
  });
}

int deallocate(const char* function, Space space, void* pointer) {
  if (pointer == nullptr) return 0;
  return status_of(function, [&] {
    OpenDevice* owner = &active();
    for (OpenDevice* open : open_devices()) {
      if (open->pool(space).owns(pointer)) owner = open;
    }
    owner->bind();
    owner->pool(space).release(pointer);
    active();
  });
}

}  // namespace

int c_dbcsr_acc_init() { return libsmm_acc_init(); }

int c_dbcsr_acc_finalize() {
  libsmm_acc_finalize();
  return status_of(__func__, [] {
    for (OpenDevice* open : open_devices()) {
      open->bind();
      open->memory.trim();
      open->pinned.trim();
    }
  });
}

// The driver keeps no error that could be cleared.
void c_dbcsr_acc_clear_errors() {}

int c_dbcsr_acc_get_ndevices(int* count) {
  return status_of(__func__, [&] {
    required(count, "count") = 0;
    *count = count_devices();
  });
}

int c_dbcsr_acc_set_active_device(int ordinal) {
  return status_of(__func__, [&] { activate(ordinal); });
}

int c_dbcsr_acc_device_synchronize() {
  return status_of(__func__, [] { active().device->synchronize(); });
}

int c_dbcsr_acc_stream_priority_range(int* least, int* greatest) {
  return status_of(__func__, [&] {
    const auto range = active().device->priorities();
    if (least != nullptr) *least = range.first;
    if (greatest != nullptr) *greatest = range.second;
  });
}

int c_dbcsr_acc_stream_create(void** stream, const char* /*name*/, int priority) {
  return status_of(__func__, [&] {
    OpenDevice& open = active();
    required(stream, "stream") =
        new Handle{open.device->create_stream(priority == -1 ? 0 : priority), &open};
  });
}

int c_dbcsr_acc_stream_destroy(void* stream) {
  return destroy_handle(__func__, stream, &Device::destroy_stream);
}

int c_dbcsr_acc_stream_sync(void* stream) {
  return on_handle(__func__, stream, std::mem_fn(&Device::await_stream));
}

int c_dbcsr_acc_stream_wait_event(void* stream, void* event) {
  return on_handle(__func__, stream, [&](const Device& device, Stream native) {
    device.order_after(native, required(static_cast<Handle*>(event), "event").native);
  });
}

int c_dbcsr_acc_event_create(void** event) {
  return status_of(__func__, [&] {
    OpenDevice& open = active();
    required(event, "event") = new Handle{open.device->create_event(), &open};
  });
}

int c_dbcsr_acc_event_destroy(void* event) {
  return destroy_handle(__func__, event, &Device::destroy_event);
}

int c_dbcsr_acc_event_record(void* event, void* stream) {
  return on_handle(__func__, stream, [&](const Device& device, Stream native) {
    device.record(required(static_cast<Handle*>(event), "event").native, native);
  });
}

int c_dbcsr_acc_event_query(void* event, int* done) {
  return on_handle(__func__, event, [&](const Device& device, Event native) {
    required(done, "done") = device.has_happened(native) ? 1 : 0;
  });
}

int c_dbcsr_acc_event_synchronize(void* event) {
  return on_handle(__func__, event, std::mem_fn(&Device::await_event));
}

int c_dbcsr_acc_dev_mem_allocate(void** pointer, size_t bytes) {
  return status_of(__func__,
                   [&] { required(pointer, "pointer") = active().memory.allocate(bytes); });
}

int c_dbcsr_acc_dev_mem_deallocate(void* pointer) {
  return deallocate(__func__, Space::kDevice, pointer);
}

int c_dbcsr_acc_dev_mem_set_ptr(void** pointer, void* base, size_t offset) {
  *pointer = static_cast<char*>(base) + offset;
  return 0;
}

int c_dbcsr_acc_host_mem_allocate(void** pointer, size_t bytes, void* /*stream*/) {
  return status_of(__func__,
                   [&] { required(pointer, "pointer") = active().pinned.allocate(bytes); });
}

int c_dbcsr_acc_host_mem_deallocate(void* pointer, void* /*stream*/) {
  return deallocate(__func__, Space::kPinned, pointer);
}

int c_dbcsr_acc_memcpy_h2d(const void* from, void* to, size_t bytes, void* stream) {
  return copy_bytes(__func__, Direction::kToDevice, from, to, bytes, stream);
}

int c_dbcsr_acc_memcpy_d2h(const void* from, void* to, size_t bytes, void* stream) {
  return copy_bytes(__func__, Direction::kToHost, from, to, bytes, stream);
}

int c_dbcsr_acc_memcpy_d2d(const void* from, void* to, size_t bytes, void* stream) {
  return copy_bytes(__func__, Direction::kWithinDevice, from, to, bytes, stream);
}

int c_dbcsr_acc_memset_zero(void* pointer, size_t offset, size_t bytes, void* stream) {
  return on_handle(__func__, stream, [&](const Device& device, Stream native) {
    device.clear(static_cast<char*>(pointer) + offset, bytes, native);
  });
}

int c_dbcsr_acc_dev_mem_info(size_t* free, size_t* total) {
  return status_of(__func__, [&] {
    OpenDevice& open = active();
    const MemoryInfo memory = open.device->memory();
    if (free != nullptr) *free = std::min(memory.total, memory.free + open.memory.spare_bytes());
    if (total != nullptr) *total = memory.total;
  });
}

// A DBCSR built for profiling marks ranges for Nsight. They are not passed on.
int cuda_nvtx_range_push_cu(const char* /*message*/) { return 0; }
int cuda_nvtx_range_pop_cu() { return 0; }
void cuda_nvtx_name_osthread_cu(char* /*name*/) {}
