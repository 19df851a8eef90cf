// Keeps freed device or pinned memory for the next allocation, which the driver makes slowly.
#pragma once

#include <list>
#include <mutex>
#include <unordered_map>

#include "runtime/backends/device.hpp"

namespace smmforge::dbcsr {

// The device must be bound to the calling thread.
class Pool {
 public:
  Pool(const Device& device, Space space) : device_(device), space_(space) {}

  // Where memory runs out, the spare blocks go back to the driver first.
  void* allocate(size_t bytes);

  // Waits for the device's pending work, as the driver's own call would.
  void release(void* pointer);

  bool owns(void* pointer);
  size_t spare_bytes();

  // Gives the oldest spare blocks back until at most `kept` bytes are spare.
  void trim(size_t kept = 0);

  // After a reset of the device. Blocks that were in use may still be released.
  void forget();

 private:
  size_t most_spare_bytes() const;

  const Device& device_;
  const Space space_;
  std::mutex mutex_;
  std::unordered_map<void*, size_t> in_use_;   // with a size of 0 if it is forgotten
  std::list<std::pair<void*, size_t>> spare_;  // the newest first
  size_t spare_bytes_ = 0;
};

}  // namespace smmforge::dbcsr
