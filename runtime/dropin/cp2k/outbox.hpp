// Memory in which a rank leaves parcels for the others of its node. It is a file with no name, so
// nothing stays behind after a crash, and a small /dev/shm does not limit it. It only grows.
#pragma once

#include <cstddef>
#include <cstdint>

namespace smmforge::cp2k {

class Outbox {
 public:
  // This process's. One that is not shared can have huge pages.
  explicit Outbox(bool shared);
  // Another's, by its process and its descriptor() there.
  Outbox(int process, int descriptor);
  Outbox(const Outbox&) = delete;
  ~Outbox();

  int descriptor() const { return descriptor_; }  // -1 if it is not shared

  // For the owner. Room for a parcel after those since clear(), which may move.
  void clear() { used_ = 0; }
  double* append(size_t words);

  // The first parcel, as the owner has left it.
  const double* parcels();

  // Ranks sleep on their leader's bell while it works, which leaves their cores to its threads.
  uint32_t rings() const;
  void ring() const;
  void await_ring(uint32_t rings_before) const;

 private:
  void map(size_t bytes);

  int descriptor_ = -1;
  char* memory_ = nullptr;
  size_t bytes_ = 0;
  size_t used_ = 0;  // words
};

}  // namespace smmforge::cp2k
