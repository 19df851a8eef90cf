// How many streams are feeding the GPU just now. It takes no lock, and is only an estimate.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace smmforge {

class BusyStreams {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // Notes a launch. Returns into how many parts to divide the GPU: 1 unless several streams have
  // just launched.
  int note_launch(const void* stream, Time now = std::chrono::steady_clock::now()) {
    constexpr std::chrono::microseconds kJustNow(150);
    constexpr int kFewest = 4;
    constexpr int kMostParts = 8;
    const uint64_t hash = reinterpret_cast<uintptr_t>(stream) * 0x9e3779b97f4a7c15;
    launched_[hash >> 58].store(now, std::memory_order_relaxed);
    const auto streams = std::ranges::count_if(launched_, [&](const std::atomic<Time>& time) {
      return now - time.load(std::memory_order_relaxed) < kJustNow;
    });
    return streams < kFewest ? 1 : std::min(static_cast<int>(streams), kMostParts);
  }

 private:
  std::array<std::atomic<Time>, 64> launched_{};
};

}  // namespace smmforge
