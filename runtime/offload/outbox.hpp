// Requests and replies. A process writes a message of 8-byte words into its outbox, and the others
// of its pool read it there.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "runtime/offload/segment.hpp"

namespace smmforge::offload {

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

inline size_t words_for(size_t bytes) { return (bytes + sizeof(double) - 1) / sizeof(double); }

// It keeps the memory of its longest message.
class Outbox {
 public:
  // Readers find the outbox at `published`, which changes whenever it grows.
  Outbox(Segment::Address& published, bool shared) : published_(&published), shared_(shared) {}

  void clear() { used_ = 0; }

  // Returns room at the end of the message. What was written before may move.
  double* append(size_t words);

  template <Plain T>
  void put(const T& value) {
    std::memcpy(append(words_for(sizeof(T))), &value, sizeof(T));
  }

  template <Plain T>
  void put_all(std::span<const T> values) {
    put(values.size());
    std::ranges::copy(std::as_bytes(values),
                      reinterpret_cast<std::byte*>(append(words_for(values.size_bytes()))));
  }

  double* words() const { return segment_ ? segment_->as<double>() : nullptr; }
  Segment* segment() const { return segment_.get(); }

 private:
  Segment::Address* published_;
  bool shared_;
  std::unique_ptr<Segment> segment_;
  size_t used_ = 0;
};

// The outbox of another process.
class OutboxView {
 public:
  double* words(const Segment::Address& published);
  Segment* segment() const { return segment_.get(); }

 private:
  std::unique_ptr<Segment> segment_;
};

// Reads a message in the order in which it was written.
struct Reader {
  const double* next;

  template <Plain T>
  T get() {
    T value;
    std::memcpy(static_cast<void*>(&value), next, sizeof(T));
    next += words_for(sizeof(T));
    return value;
  }

  // Returns values that put_all() wrote, where they lie.
  template <Plain T>
  std::span<const T> view_all() {
    const auto count = get<size_t>();
    const std::span values(reinterpret_cast<const T*>(next), count);
    next += words_for(values.size_bytes());
    return values;
  }

  template <Plain T>
  std::vector<T> get_all() {
    std::vector<T> values(get<size_t>());
    const std::span bytes = std::as_writable_bytes(std::span(values));
    std::copy_n(reinterpret_cast<const std::byte*>(next), bytes.size(), bytes.data());
    next += words_for(bytes.size());
    return values;
  }
};

}  // namespace smmforge::offload
