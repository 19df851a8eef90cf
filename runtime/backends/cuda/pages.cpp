#include "runtime/backends/cuda/pages.hpp"

#include <algorithm>

namespace smmforge {

Pages::Page Pages::take() {
  const RelaxedCapture relaxed;
  std::unique_lock lock(mutex_);
  // Streams go at their own pace, so the oldest upload need not be the first to end.
  auto found = std::ranges::find_if(
      pages_, [](const Page& page) { return cuda().query_event(page.sent) == CUDA_SUCCESS; });
  if (found == pages_.end() && pages_.size() >= kMostInFlight) found = pages_.begin();
  Page page;
  if (found != pages_.end()) {
    page = *found;
    taken_.splice(taken_.end(), pages_, found);
    lock.unlock();
    check(cuda().event_synchronize(page.sent), "wait for an upload");
    return page;
  }
  taken_.emplace_back();
  lock.unlock();
  check(cuda().allocate_pinned(&page.memory, page_bytes_, 0), "pin host memory");
  check(cuda().create_event(&page.sent, CU_EVENT_DISABLE_TIMING), "create an event");
  return page;
}

void Pages::give_back(Page page) noexcept {
  const std::lock_guard lock(mutex_);
  taken_.front() = page;
  pages_.splice(pages_.end(), taken_, taken_.begin());
}

}  // namespace smmforge
