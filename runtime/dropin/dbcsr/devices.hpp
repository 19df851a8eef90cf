// The devices that DBCSR has asked for, and its handles to streams and events.
#pragma once

#include <atomic>

#include "runtime/dropin/dbcsr/pool.hpp"

namespace smmforge::dbcsr {

struct OpenDevice {
  explicit OpenDevice(std::unique_ptr<Device> opened)
      : device(std::move(opened)),
        memory(*device, Space::kDevice),
        pinned(*device, Space::kPinned) {}

  Pool& pool(Space space) { return space == Space::kDevice ? memory : pinned; }

  // A reset has freed all that the pools held.
  void bind() {
    const uint64_t now = device->bind();
    if (now == life.load(std::memory_order_acquire)) return;
    const std::lock_guard lock(renewing);
    if (now == life) return;
    memory.forget();
    pinned.forget();
    life = now;
  }

  const std::unique_ptr<Device> device;
  std::atomic<uint64_t> life = 0;
  std::mutex renewing;
  Pool memory;
  Pool pinned;
};

int count_devices();
void activate(int ordinal);

// The device that the calling thread chose, else the last that any thread did, else the one that
// the host program has made current, else the first. It is bound.
OpenDevice& active();

std::vector<OpenDevice*> open_devices();

// As in libsmm_acc, a handle points to the driver's own.
struct Handle {
  void* native;
  OpenDevice* owner;
};

// A null handle is the default stream of the active device. The handle's device gets bound.
Handle bound(const void* handle);

}  // namespace smmforge::dbcsr
