// What a back end remembers of each problem. Finding a known one takes no lock and no allocation.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "generator/core/family.hpp"

namespace smmforge {

struct SlotKey {
  Problem problem;
  CallSize call_size;
  uint64_t place;  // tells devices, and successive contexts of one device, apart

  bool operator==(const SlotKey&) const = default;
};

template <class Slot>
class SlotTable {
 public:
  // make() returns a unique_ptr to a new slot. It runs outside the lock, so racing threads may each
  // call it; the first result is kept.
  template <class Make>
  Slot& find(const SlotKey& key, const Make& make) {
    std::atomic<const Node*>& bucket = buckets_[hash(key) % kBuckets];
    if (Slot* known = search(bucket, key)) return *known;
    std::unique_ptr<Slot> slot = make();
    const std::lock_guard lock(mutex_);
    if (Slot* known = search(bucket, key)) return *known;
    nodes_.push_back(std::make_unique<Node>(Node{key, std::move(slot), bucket.load()}));
    bucket.store(nodes_.back().get(), std::memory_order_release);
    return *nodes_.back()->slot;
  }

 private:
  static constexpr size_t kBuckets = 1021;

  struct Node {
    SlotKey key;
    std::unique_ptr<Slot> slot;
    const Node* next;
  };

  static size_t hash(const SlotKey& key) {
    size_t value = key.place + reinterpret_cast<uintptr_t>(key.problem.family);
    for (const int field : key.problem.values) value = value * 131 + field;
    return value;
  }

  static Slot* search(const std::atomic<const Node*>& bucket, const SlotKey& key) {
    for (auto* node = bucket.load(std::memory_order_acquire); node != nullptr; node = node->next) {
      if (node->key == key) return node->slot.get();
    }
    return nullptr;
  }

  std::array<std::atomic<const Node*>, kBuckets> buckets_{};
  std::mutex mutex_;
  std::vector<std::unique_ptr<Node>> nodes_;
};

}  // namespace smmforge
