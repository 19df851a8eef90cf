#include "runtime/ops/memo.hpp"

#include <algorithm>

namespace smmforge::ops {

std::shared_ptr<const void> Memo::find(std::type_index type, const Key& key) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.key == key && entry.type == type; });
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->value;
}

void Memo::keep(Entry entry) {
  constexpr size_t kMostEntries = 256;
  constexpr size_t kMostBytes = size_t{1} << 30;
  const std::lock_guard lock(mutex_);
  bytes_ += entries_.emplace_front(std::move(entry)).bytes;
  while (entries_.size() > kMostEntries || (bytes_ > kMostBytes && entries_.size() > 1)) {
    bytes_ -= entries_.back().bytes;
    entries_.pop_back();
  }
}

bool Memo::forget_all() {
  const std::lock_guard lock(mutex_);
  const bool any = !entries_.empty();
  entries_.clear();
  bytes_ = 0;
  return any;
}

}  // namespace smmforge::ops
