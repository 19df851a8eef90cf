// Host copies of the arrays that a workload passes to a kernel.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "generator/core/type.hpp"

namespace smmforge {

enum class Role {
  kIndex,   // read; one copy serves every repetition
  kInput,   // read; repetitions rotate through copies
  kOutput,  // likewise, and written
};

// Copies share their bytes.
class Array {
 public:
  // The contents are not initialised.
  Array(Role role, size_t bytes) : role_(role), bytes_(bytes), data_(new std::byte[bytes]) {}
  Array(Role role, size_t bytes, std::shared_ptr<std::byte[]> memory)
      : role_(role), bytes_(bytes), data_(std::move(memory)) {}

  template <class T>
  static Array of(Role role, const std::vector<T>& values) {
    Array array(role, values.size() * sizeof(T));
    std::ranges::copy(values, array.as<T>().begin());
    return array;
  }

  // Real and imaginary parts are uniform in [-1, 1).
  static Array random(Role role, Type type, int64_t elements, uint64_t seed);

  // An output of NaNs, or of -1s.
  static Array poisoned(size_t bytes) {
    Array array(Role::kOutput, bytes);
    std::memset(array.data(), 0xff, bytes);
    return array;
  }

  Role role() const { return role_; }
  size_t bytes() const { return bytes_; }
  std::byte* data() const { return data_.get(); }

  template <class T>
  std::span<T> as() const {
    return {reinterpret_cast<T*>(data()), bytes_ / sizeof(T)};
  }

 private:
  Role role_;
  size_t bytes_;
  std::shared_ptr<std::byte[]> data_;
};

// The n-th number of a seeded sequence, the same on every machine.
constexpr uint64_t random_at(uint64_t seed, uint64_t n) {
  uint64_t x = (seed * 0xd1342543de82ef95 + n + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93;
  x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93;
  return x ^ (x >> 32);
}

class Random {
 public:
  explicit Random(uint64_t seed) : seed_(seed) {}

  int below(int64_t bound) { return static_cast<int>(random_at(seed_, next_++) % bound); }
  bool chance(double probability) { return below(1 << 20) < probability * (1 << 20); }

  template <class T>
  void shuffle(std::vector<T>& values) {
    for (size_t i = values.size(); i > 1; --i) std::swap(values[i - 1], values[below(i)]);
  }

 private:
  uint64_t seed_;
  uint64_t next_ = 0;
};

class ThreadPool;

// For making inputs and references, on every core.
ThreadPool& workload_threads();

}  // namespace smmforge
