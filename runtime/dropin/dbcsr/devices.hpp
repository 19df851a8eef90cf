// The devices that DBCSR has asked for, and its handles to streams and events.
#pragma once

#include "runtime/dropin/dbcsr/pool.hpp"

namespace smmforge::dbcsr {

struct OpenDevice {
  explicit OpenDevice(std::unique_ptr<Device> opened)
      : device(std::move(opened)),
        memory(*device, Space::kDevice),
        pinned(*device, Space::kPinned) {}

  Pool& pool(Space space) { return space == Space::kDevice ? memory : pinned; }

  const std::unique_ptr<Device> device;
  Pool memory;
  Pool pinned;
};

int count_devices();
void activate(int ordinal);

// The calling thread's device, else the last that any thread chose, else the first. It is bound.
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
