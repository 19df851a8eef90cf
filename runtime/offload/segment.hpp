// Memory that the processes of a node share, and a counter in it that they can sleep on.
//
// A segment is System V shared memory that is removed as soon as it is made, so nothing stays
// behind after a crash. Unlike a file it needs no folder, ignores `ulimit -f`, and can be reached
// from other user, process and mount namespaces.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace smmforge::offload {

class Segment {
 public:
  // Another node or IPC namespace may have a segment with the same id. The token tells them apart.
  // Both numbers fit a double exactly.
  struct Address {
    int64_t id = -1;
    int64_t token = 0;

    bool operator==(const Address&) const = default;
  };

  // Makes a zeroed segment. One that is not shared has no id, and can have huge pages.
  Segment(size_t bytes, bool shared);
  // Attaches a segment of another process, or fails with the cause.
  explicit Segment(Address address);
  Segment(const Segment&) = delete;
  ~Segment();

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(header_ + 1);
  }

  size_t bytes() const { return header_->bytes; }
  Address address() const { return {id_, header_->token}; }

  // Holds whatever must end before the memory is unmapped, such as its pinning.
  std::shared_ptr<void> attachment;

 private:
  struct alignas(64) Header {
    int64_t token;
    size_t bytes;
  };

  int id_ = -1;
  Header* header_ = nullptr;
};

// A counter that one process raises while others sleep on it.
class Signal {
 public:
  uint32_t count() const { return count_.load(); }
  void raise();

  // Sleeps until the count is no longer `seen`. If there is a `meanwhile`, it is called fifty
  // times a second, and may throw to end the wait.
  void await_change(uint32_t seen, const std::function<void()>& meanwhile = {}) const;

 private:
  std::atomic<uint32_t> count_ = 0;
};

}  // namespace smmforge::offload
