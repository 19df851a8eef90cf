#include "runtime/backends/cuda/pinnable.hpp"

#include <algorithm>
#include <map>

namespace smmforge {

class PinnableMemory::Region {
 public:
  Region(void* host, size_t bytes, const ContextScope& scope)
      : start_(static_cast<char*>(host)),
        end_(start_ + bytes),
        context_(scope.context()),
        id_(scope.id()) {}
  Region(const Region&) = delete;

  ~Region() {
    if (!is_alive(context_, id_)) return;
    CUcontext before = nullptr;
    cuda().current(&before);
    cuda().set_current(context_);
    for (const auto& [chunk, is_pinned] : chunks_) {
      if (is_pinned) cuda().unpin(chunk);
    }
    cuda().set_current(before);
  }

  bool holds(const void* host, size_t bytes) const {
    return host >= start_ && static_cast<const char*>(host) + bytes <= end_;
  }

  // Returns false if the system has refused to pin some of this region, and so gives up on it.
  bool pin(const void* host, size_t bytes) {
    const std::lock_guard lock(mutex_);
    in_pieces(host, bytes, [&](size_t offset, size_t /*count*/) {
      char* const chunk = chunk_at(static_cast<const char*>(host) + offset);
      if (was_refused_ || chunks_.contains(chunk)) return;
      chunks_[chunk] = cuda().pin(chunk, end_of_chunk(chunk) - chunk, 0) == CUDA_SUCCESS;
      was_refused_ = !chunks_[chunk];
    });
    return !was_refused_ || std::ranges::any_of(chunks_, [](auto each) { return each.second; });
  }

  // The driver refuses a copy that reaches beyond one pinned range.
  template <class Body>
  void in_pieces(const void* host, size_t bytes, const Body& body) const {
    for (size_t offset = 0; offset < bytes;) {
      const char* const at = static_cast<const char*>(host) + offset;
      const size_t count = std::min<size_t>(end_of_chunk(at) - at, bytes - offset);
      body(offset, count);
      offset += count;
    }
  }

 private:
  static constexpr size_t kChunkBytes = 8 << 20;

  static size_t within_chunk(const char* at) { return device_address(at) % kChunkBytes; }
  char* chunk_at(const char* at) const {
    return start_ + std::max<ptrdiff_t>(at - start_ - static_cast<ptrdiff_t>(within_chunk(at)), 0);
  }
  const char* end_of_chunk(const char* at) const {
    return at + std::min<size_t>(kChunkBytes - within_chunk(at), end_ - at);
  }

  char* const start_;
  const char* const end_;
  CUcontext context_;
  uint64_t id_;
  std::mutex mutex_;
  std::map<char*, bool> chunks_;  // It says of each chunk that was tried whether it is pinned.
  bool was_refused_ = false;
};

std::shared_ptr<void> PinnableMemory::add(void* host, size_t bytes, CUstream stream) {
  auto region = std::make_shared<Region>(host, bytes, ContextScope(stream));
  const std::lock_guard lock(mutex_);
  std::erase_if(regions_, [](const auto& each) { return each.expired(); });
  regions_.push_back(region);
  return region;
}

std::shared_ptr<PinnableMemory::Region> PinnableMemory::region_with(const void* host,
                                                                    size_t bytes) {
  const std::lock_guard lock(mutex_);
  for (const std::weak_ptr<Region>& each : regions_) {
    if (auto region = each.lock(); region && region->holds(host, bytes)) return region;
  }
  return nullptr;
}

// If only some chunks are pinned, the driver stages the copies with the others.
bool PinnableMemory::copy_in(void* to, const void* host, size_t bytes, CUstream stream) {
  const std::shared_ptr<Region> region = region_with(host, bytes);
  if (!region) return false;
  const ContextScope scope(stream);
  if (!region->pin(host, bytes)) return false;
  region->in_pieces(host, bytes, [&](size_t offset, size_t count) {
    check(cuda().copy_to_device(device_address(to) + offset,
                                static_cast<const char*>(host) + offset, count, stream),
          "upload");
  });
  return true;
}

bool PinnableMemory::copy_out(void* host, const void* from, size_t bytes, CUstream stream) {
  const std::shared_ptr<Region> region = region_with(host, bytes);
  if (!region) return false;
  const ContextScope scope(stream);
  if (!region->pin(host, bytes)) return false;
  region->in_pieces(host, bytes, [&](size_t offset, size_t count) {
    check(cuda().copy_to_host(static_cast<char*>(host) + offset, device_address(from) + offset,
                              count, stream),
          "download");
  });
  return true;
}

}  // namespace smmforge
