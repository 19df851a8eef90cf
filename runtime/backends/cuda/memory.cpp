#include "runtime/backends/cuda/memory.hpp"

#include <algorithm>

#include "generator/core/error.hpp"
#include "runtime/backends/slot_table.hpp"

namespace smmforge {
namespace {

class ContextMemory {
 public:
  static ContextMemory& of(const ContextScope& scope) {
    static auto& known = *new SlotTable<ContextMemory>;
    return known.find({{}, {}, scope.id()}, [&] { return std::make_unique<ContextMemory>(scope); });
  }

  explicit ContextMemory(const ContextScope& scope) : context_(scope.context()), id_(scope.id()) {}

  void release(void* pointer) const {
    if (!is_alive(context_, id_)) return;
    const RelaxedCapture relaxed;
    CUcontext before = nullptr;
    cuda().current(&before);
    cuda().set_current(context_);
    // Freeing in order is far quicker.
    auto* const stream = own_stream_.load();
    stream != nullptr ? cuda().release_in_order(device_address(pointer), stream)
                      : cuda().release(device_address(pointer));
    cuda().set_current(before);
  }

  void enlarge_pool() {
    std::call_once(enlarging_, [&] { keep_share(pool(), 2); });
  }

  CUstream own_stream() {
    const std::lock_guard lock(mutex_);
    if (own_stream_ != nullptr) return own_stream_;
    const RelaxedCapture relaxed;
    CUstream made = nullptr;
    check(cuda().create_stream(&made, CU_STREAM_NON_BLOCKING, 0), "create a stream");
    return own_stream_ = made;
  }

  CUmemoryPool pool() {
    const std::lock_guard lock(mutex_);
    if (pool_ != nullptr) return pool_;
    const RelaxedCapture relaxed;
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    check(cuda().context_device(&properties.location.id), "find the stream's device");
    check(cuda().create_pool(&pool_, &properties), "create a memory pool");
    keep_share(pool_, 32);
    return pool_;
  }

  Pages& pages_for(size_t bytes) { return bytes <= small_.page_bytes() ? small_ : large_; }

 private:
  // Unused memory beyond that share of the device's goes back to the driver.
  static void keep_share(CUmemoryPool pool, int parts) {
    size_t free = 0;
    size_t total = 0;
    check(cuda().memory_info(&free, &total), "query the GPU's memory");
    cuuint64_t kept = total / parts;
    check(cuda().set_pool_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept),
          "limit a memory pool");
  }

  CUcontext context_;
  uint64_t id_;
  std::mutex mutex_;
  CUmemoryPool pool_ = nullptr;
  std::once_flag enlarging_;
  std::atomic<CUstream> own_stream_ = nullptr;
  Pages small_{64 << 10};
  Pages large_{1 << 20};
};

void release_in_order(void* pointer, void* stream) {
  cuda().release_in_order(device_address(pointer), static_cast<CUstream>(stream));
}

void release_later(void* pointer, void* memory) {
  static_cast<ContextMemory*>(memory)->release(pointer);
}

}  // namespace

Buffer allocate_on_gpu(size_t bytes, Lifetime lifetime, CUstream stream) {
  const ContextScope scope(stream);
  void* pointer = nullptr;
  const size_t rounded = (std::max<size_t>(bytes, 1) + 15) / 16 * 16;
  const CUresult result = cuda().allocate_in_order(
      reinterpret_cast<CUdeviceptr*>(&pointer), rounded, ContextMemory::of(scope).pool(), stream);
  if (result != CUDA_SUCCESS) {
    fail_in_driver(result, text("allocate {} bytes of GPU memory", bytes).c_str());
  }
  if (lifetime == Lifetime::kCall) return {pointer, {release_in_order, stream}};
  return {pointer, {release_later, &ContextMemory::of(scope)}};
}

void enlarge_pool(CUstream stream) {
  const ContextScope scope(stream);
  ContextMemory::of(scope).enlarge_pool();
}

void trim_pool(size_t most_bytes, CUstream stream) {
  const ContextScope scope(stream);
  ContextMemory& memory = ContextMemory::of(scope);
  // The pool counts memory as free only once the host has seen its stream pass the release.
  check(cuda().stream_synchronize(memory.own_stream()), "wait for a stream");
  cuuint64_t used = 0;
  check(cuda().pool_attribute(memory.pool(), CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used),
        "query a memory pool");
  check(cuda().trim_pool(memory.pool(), used + most_bytes), "trim a memory pool");
}

CUstream own_stream_beside(CUstream stream) {
  const ContextScope scope(stream);
  return ContextMemory::of(scope).own_stream();
}

void upload_to_gpu(void* to, size_t items, size_t item_bytes, const Fill& fill, CUstream stream) {
  const ContextScope scope(stream);
  if (is_being_captured(stream)) {
    refuse("a call that reads host memory cannot be captured in a CUDA graph");
  }
  Pages& pages = pages_for(items * item_bytes, scope);
  const size_t most = pages.page_bytes() / item_bytes;
  const auto give_back = [&](const Pages::Page* page) { pages.give_back(*page); };
  for (size_t first = 0; first < items; first += most) {
    const size_t count = std::min(most, items - first);
    const Pages::Page page = pages.take();
    const std::unique_ptr<const Pages::Page, decltype(give_back)> borrowed(&page, give_back);
    fill(page.memory, first, count);
    check(cuda().copy_to_device(device_address(to) + first * item_bytes, page.memory,
                                count * item_bytes, stream),
          "upload");
    check(cuda().record_event(page.sent, stream), "record an event");
  }
}

Pages& pages_for(size_t bytes, const ContextScope& scope) {
  return ContextMemory::of(scope).pages_for(bytes);
}

bool is_being_captured(CUstream stream) {
  CUstreamCaptureStatus status{};
  check(cuda().capture_status(stream, &status), "query a stream");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace smmforge
