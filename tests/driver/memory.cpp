// The stand-in driver's memory. Allocations have a guard at their start or their end, at random.
#include <random>

#include "tests/driver/state.hpp"

namespace standin {
namespace {

char* host_view(CUdeviceptr address) {
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

CUresult allocate(void** pointer, size_t bytes, CUcontext context) {
  static std::minstd_rand random(1);
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (context != nullptr) {
    if (bytes > state().memory - context->used) return CUDA_ERROR_OUT_OF_MEMORY;
    context->peak = std::max(context->peak, context->used += bytes);
  }
  auto memory = std::make_unique<smmforge::simt::Guarded>(bytes, random() % 3 != 0);
  char* data = memory->data();
  state().blocks[data] = {std::move(memory), context};
  *pointer = data;
  return CUDA_SUCCESS;
}

CUresult allocate_now(void* pointer, size_t bytes, CUcontext context) {
  if (const CUresult refusal = may_disturb()) return refusal;
  return allocate(static_cast<void**>(pointer), bytes, context);
}

CUresult release(const void* pointer) {
  const auto block = state().blocks.extract(static_cast<const char*>(pointer));
  if (!block) return CUDA_ERROR_INVALID_VALUE;
  if (CUctx_st* context = block.mapped().context) context->used -= block.mapped().memory->bytes();
  return CUDA_SUCCESS;
}

CUresult release_now(const void* pointer) {
  drain();
  return release(pointer);
}

const smmforge::simt::Guarded* block_at(const void* pointer) {
  const auto after = state().blocks.upper_bound(static_cast<const char*>(pointer));
  if (after == state().blocks.begin()) return nullptr;
  const auto& [start, block] = *std::prev(after);
  return pointer < start + block.memory->bytes() ? block.memory.get() : nullptr;
}

void release_to_pool(const void* pointer) {
  if (const auto block = state().blocks.find(static_cast<const char*>(pointer));
      block != state().blocks.end() && block->second.context != nullptr) {
    block->second.context->spare += block->second.memory->bytes();
  }
  release(pointer);
}

bool is_allocated(const void* pointer) { return block_at(pointer) != nullptr; }

std::map<const char*, size_t> pinned_ranges;

// As on a GPU, a copy must not reach from one pinned range into other memory.
enum class Pinned { kNot, kWholly, kPartly };

Pinned pinning_of(const void* pointer, size_t bytes) {
  const auto* const start = static_cast<const char*>(pointer);
  const auto after = pinned_ranges.lower_bound(start + bytes);
  if (after == pinned_ranges.begin()) return Pinned::kNot;
  const auto [first, length] = *std::prev(after);
  if (first + length <= start) return Pinned::kNot;
  return first <= start && start + bytes <= first + length ? Pinned::kWholly : Pinned::kPartly;
}

CUresult copy(void* to, const void* from, size_t bytes, CUstream stream) {
  if (!is_allocated(to) && !is_allocated(from)) return CUDA_ERROR_INVALID_VALUE;
  const Pinned pinned = std::max(pinning_of(to, bytes), pinning_of(from, bytes));
  if (pinned == Pinned::kPartly) return CUDA_ERROR_INVALID_VALUE;
  if (pinned == Pinned::kWholly) return enqueue(stream, [=] { std::memmove(to, from, bytes); });
  // As on a GPU, pageable memory is done with when the call returns.
  if (!is_allocated(from)) {
    return enqueue(stream, [to, kept = std::string(static_cast<const char*>(from), bytes)] {
      kept.copy(static_cast<char*>(to), kept.size());
    });
  }
  const CUresult queued = enqueue(stream, [=] { std::memmove(to, from, bytes); });
  return queued != CUDA_SUCCESS || is_allocated(to) ? queued : drain();
}

}  // namespace

void offer_memory() {
  STANDIN(cuMemGetInfo, [](size_t* free, size_t* total) {
    if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    *free = (*total = state().memory) - current->used;
    return CUDA_SUCCESS;
  });
  STANDIN(cuMemGetAddressRange, [](CUdeviceptr* start, size_t* bytes, CUdeviceptr address) {
    const smmforge::simt::Guarded* block = block_at(host_view(address));
    if (block == nullptr) return CUDA_ERROR_NOT_FOUND;
    *start = reinterpret_cast<CUdeviceptr>(block->data());
    *bytes = block->bytes();
    return CUDA_SUCCESS;
  });
  STANDIN(cuMemAlloc,
          [](CUdeviceptr* to, size_t bytes) { return allocate_now(to, bytes, current); });
  STANDIN(cuMemFree, [](CUdeviceptr address) { return release_now(host_view(address)); });
  STANDIN(cuMemPoolCreate, [](CUmemoryPool* pool, const CUmemPoolProps* /*properties*/) {
    *pool = reinterpret_cast<CUmemoryPool>(current);
    return may_disturb();
  });
  STANDIN(cuMemPoolSetAttribute, [](auto... /*ignored*/) {});
  STANDIN(cuMemPoolGetAttribute, [](CUmemoryPool pool, CUmemPool_attribute /*which*/, void* used) {
    *static_cast<cuuint64_t*>(used) = reinterpret_cast<CUcontext>(pool)->used;
  });
  STANDIN(cuMemPoolTrimTo, [](CUmemoryPool pool, size_t kept) {
    auto* const context = reinterpret_cast<CUcontext>(pool);
    context->spare = std::min(context->spare, kept - std::min(kept, context->used));
  });
  STANDIN(cuMemAllocFromPoolAsync,
          [](CUdeviceptr* to, size_t bytes, CUmemoryPool pool, CUstream /*stream*/) {
            // Memory that queued work is about to free counts as free.
            if (state().captures == 0 && state().memory - current->used < bytes) drain();
            auto* const context = reinterpret_cast<CUcontext>(pool);
            context->spare -= std::min(context->spare, bytes);
            return allocate(reinterpret_cast<void**>(to), bytes, context);
          });
  STANDIN(cuMemFreeAsync, [](CUdeviceptr address, CUstream stream) {
    // A graph keeps its copy of the step, and so the memory, for as long as it lasts.
    return enqueue(stream, [kept = std::shared_ptr<void>(host_view(address), release_to_pool)] {});
  });
  STANDIN(cuMemHostAlloc, [](void** to, size_t bytes, unsigned /*flags*/) {
    return allocate_now(static_cast<void*>(to), bytes, nullptr);
  });
  STANDIN(cuMemFreeHost, [](void* pointer) { return release_now(pointer); });
  STANDIN(cuMemHostRegister, [](void* pointer, size_t bytes, unsigned /*flags*/) {
    if (pinning_of(pointer, bytes) != Pinned::kNot)
      return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    pinned_ranges[static_cast<char*>(pointer)] = bytes;
    return CUDA_SUCCESS;
  });
  STANDIN(cuMemHostUnregister, [](void* pointer) {
    drain();
    return pinned_ranges.erase(static_cast<char*>(pointer)) == 1
               ? CUDA_SUCCESS
               : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
  });
  STANDIN(cuMemcpyHtoDAsync, [](CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
    return copy(host_view(to), from, bytes, stream);
  });
  STANDIN(cuMemcpyDtoHAsync, [](void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return copy(to, host_view(from), bytes, stream);
  });
  STANDIN(cuMemcpyDtoDAsync, [](CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return copy(host_view(to), host_view(from), bytes, stream);
  });
  STANDIN(cuMemsetD8Async, [](CUdeviceptr to, unsigned char byte, size_t bytes, CUstream stream) {
    return enqueue(stream, [=] { std::memset(host_view(to), byte, bytes); });
  });
}

}  // namespace standin
