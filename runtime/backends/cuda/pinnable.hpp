// Host memory that its owner has allowed to be pinned, such as the memory that a pool of ranks
// shares. Copies with it need no staging, and run at the speed of the link.
//
// Most of such memory is reserved and never used. So it is pinned in chunks, as copies meet them.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/backends/cuda/driver.hpp"

namespace smmforge {

class PinnableMemory {
 public:
  // The memory is unpinned when the result ends, which may be after this object has.
  std::shared_ptr<void> add(void* host, size_t bytes, CUstream stream);

  // These queue a copy. They do nothing and return false if the host's memory was not added.
  bool copy_in(void* to, const void* host, size_t bytes, CUstream stream);
  bool copy_out(void* host, const void* from, size_t bytes, CUstream stream);

 private:
  class Region;

  std::shared_ptr<Region> region_with(const void* host, size_t bytes);

  std::mutex mutex_;
  std::vector<std::weak_ptr<Region>> regions_;
};

}  // namespace smmforge
