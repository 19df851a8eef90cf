#include "runtime/dropin/dbcsr/pool.hpp"

#include <algorithm>
#include <bit>

#include "generator/core/error.hpp"

namespace smmforge::dbcsr {
namespace {

constexpr size_t kMostSpareBlocks = 4096;
constexpr size_t kLargeBlock = 4 << 20;

// Eight sizes for each power of two, so that a buffer that grows a little still finds a block.
size_t block_size(size_t bytes) {
  const size_t step = std::max<size_t>(256, std::bit_floor(bytes) / 8);
  return std::max({step, bytes, (bytes + step - 1) / step * step});
}

}  // namespace

void* Pool::allocate(size_t bytes) {
  size_t size = block_size(bytes);
  void* pointer = nullptr;
  std::unique_lock lock(mutex_);
  const auto best = std::ranges::min_element(spare_, {}, [&](const auto& block) {
    return block.second >= size ? block.second : SIZE_MAX;
  });
  if (best != spare_.end() && best->second >= size && best->second / 2 <= size) {
    std::tie(pointer, size) = *best;
    spare_bytes_ -= size;
    spare_.erase(best);
  } else {
    lock.unlock();
    try {
      pointer = device_.allocate(space_, size);
    } catch (const Failure& failure) {
      if (failure.code() != Code::kOutOfMemory) throw;
      trim();
      pointer = device_.allocate(space_, size = std::max<size_t>(bytes, 1));
    }
    lock.lock();
  }
  in_use_[pointer] = size;
  return pointer;
}

void Pool::release(void* pointer) {
  device_.synchronize();
  std::unique_lock lock(mutex_);
  const auto block = in_use_.extract(pointer);
  if (!block) refuse("{} was not allocated here, or is freed twice", pointer);
  if (block.mapped() == 0) return;
  spare_.emplace_front(pointer, block.mapped());
  spare_bytes_ += block.mapped();
  // Asking the driver is slow, and small blocks add up slowly.
  const bool grew = spare_bytes_ / kLargeBlock != (spare_bytes_ - block.mapped()) / kLargeBlock;
  const size_t spare = spare_bytes_;
  lock.unlock();
  trim(grew ? most_spare_bytes() : spare);
}

// Other ranks share the GPU and the host, and cannot ask for what is spare here.
size_t Pool::most_spare_bytes() const {
  if (space_ == Space::kPinned || device_.info().is_cpu()) {
    return open_host(Isa::kPortable)->memory().total / 16;
  }
  const MemoryInfo memory = device_.memory();
  return memory.free < memory.total / 4 ? 0 : memory.total / 8;
}

bool Pool::owns(void* pointer) {
  const std::lock_guard lock(mutex_);
  return in_use_.contains(pointer);
}

size_t Pool::spare_bytes() {
  const std::lock_guard lock(mutex_);
  return spare_bytes_;
}

void Pool::forget() {
  const std::lock_guard lock(mutex_);
  for (auto& [pointer, size] : in_use_) size = 0;
  spare_.clear();
  spare_bytes_ = 0;
}

void Pool::trim(size_t kept) {
  const std::lock_guard lock(mutex_);
  while (spare_bytes_ > kept || spare_.size() > kMostSpareBlocks) {
    const auto [pointer, size] = spare_.back();
    spare_.pop_back();
    spare_bytes_ -= size;
    device_.release(space_, pointer);
  }
}

}  // namespace smmforge::dbcsr
