// How many streams are feeding a GPU just now. It takes no lock, and is only an estimate.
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
  // just launched on it.
  int note_launch(uint64_t gpu, const void* stream, Time now = std::chrono::steady_clock::now()) {
    constexpr std::chrono::microseconds kJustNow(150);
    constexpr int kFewest = 4;
    constexpr int kMostParts = 8;
    const uint64_t hash = (reinterpret_cast<uintptr_t>(stream) + gpu) * 0x9e3779b97f4a7c15;
    launched_[hash >> 58].gpu.store(gpu, std::memory_order_relaxed);
    launched_[hash >> 58].time.store(now, std::memory_order_relaxed);
    const auto streams = std::ranges::count_if(launched_, [&](const Launch& last) {
      return now - last.time.load(std::memory_order_relaxed) < kJustNow &&
             last.gpu.load(std::memory_order_relaxed) == gpu;
    });
    return streams < kFewest ? 1 : std::min(static_cast<int>(streams), kMostParts);
  }

 private:
  struct Launch {
    std::atomic<Time> time;
    std::atomic<uint64_t> gpu;
  };

  std::array<Launch, 64> launched_{};
};

}  // namespace smmforge
