// Pinned host pages of one size, which copies pass through. Pages are pinned as they are needed
// and then kept, so there are as many as have ever been in flight at once.
#pragma once

#include <list>
#include <mutex>

#include "runtime/backends/cuda/driver.hpp"

namespace smmforge {

class Pages {
 public:
  static constexpr size_t kMostInFlight = 128;

  struct Page {
    void* memory = nullptr;
    CUevent sent = nullptr;  // recorded after the page's last upload
  };

  explicit Pages(size_t page_bytes) : page_bytes_(page_bytes) {}

  size_t page_bytes() const { return page_bytes_; }

  // A page that may be written. With kMostInFlight under way, this waits for the oldest.
  Page take();

  // Destructors call this, so it allocates nothing.
  void give_back(Page page) noexcept;

 private:
  size_t page_bytes_;
  std::mutex mutex_;
  std::list<Page> pages_;  // oldest upload first
  std::list<Page> taken_;  // This has a spare node for each page that is out.
};

}  // namespace smmforge
