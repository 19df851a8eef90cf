// The queue in shared memory from a thread block's feeder to its workers. An item has a slot, with
// two barriers and a notice, and as many bytes of the ring as it needs.
#pragma once

#include "common/warp.cuh"
#include "product/patch/arguments.cuh"

namespace smmforge::kernel::patch {

struct alignas(16) Notice {
  static constexpr int kTargets = 0;
  static constexpr int kEnd = -1;

  unsigned a;  // the members of a step's bundles, or with kTargets the job that ends
  unsigned b;
  int quads;  // of a step, or one of the above
  int offset;
};

struct Slots {
  CopyBarrier full[kSlots];
  CopyBarrier empty[kSlots];
  Notice notices[kSlots];

  static SMMFORGE_INLINE Slots& get() { return *reinterpret_cast<Slots*>(shared_memory()); }
  static SMMFORGE_INLINE char* ring() { return shared_memory() + kRingOffset; }
  static SMMFORGE_INLINE int parity(unsigned item) { return static_cast<int>(item / kSlots % 2); }
};

static_assert(sizeof(Slots) <= kRingOffset);

template <Specialisation P>
SMMFORGE_INLINE void open_ring() {
  if (thread_index() < kSlots) {
    barrier_init(&Slots::get().full[thread_index()], P.bulk != 0 ? 1 : 1 + kWarpSize);
    barrier_init(&Slots::get().empty[thread_index()], P.workers());
    fence_before_bulk();
  }
  sync_block();
}

struct Load {
  const char* source;
  int bytes;
};

// A whole warp is the writer.
template <Specialisation P>
class RingWriter {
  static constexpr int kRingBytes = P.ring_bytes();
  static constexpr bool kBulk = P.bulk != 0;

 public:
  // Sends the item that one lane holds. Its two loads land side by side.
  SMMFORGE_INLINE void send(int lane, Notice notice, Load first, Load second) {
    const int bytes = shuffle(first.bytes + second.bytes, lane);
    notice.offset = reserve(bytes);
    const unsigned slot = sent_++ % kSlots;
    CopyBarrier* full = &Slots::get().full[slot];
    char* to = Slots::ring() + notice.offset;
    if constexpr (!kBulk) {
      copy_by_lanes(to, first, lane);
      copy_by_lanes(to + shuffle(first.bytes, lane), second, lane);
      barrier_arrive_after_copies(full);
    }
    if (lane_index() != lane) return;
    if (kBulk && first.bytes > 0) copy_bulk(to, first.source, first.bytes, full);
    if (kBulk && second.bytes > 0) copy_bulk(to + first.bytes, second.source, second.bytes, full);
    Slots::get().notices[slot] = notice;
    kBulk ? barrier_arrive_expecting(full, bytes) : barrier_arrive(full);
  }

 private:
  static SMMFORGE_INLINE void copy_by_lanes(char* to, Load load, int lane) {
    const Address address = shuffle(reinterpret_cast<Address>(load.source), lane);
    const auto* source = reinterpret_cast<const c128*>(address);  // NOLINT(performance-*)
    const int count = shuffle(load.bytes, lane) / static_cast<int>(sizeof(c128));
    for (int i = lane_index(); i < count; i += kWarpSize)
      copy_async(reinterpret_cast<c128*>(to) + i, source + i);
  }

  // Waits until the workers have left a slot and that many bytes in one stretch.
  SMMFORGE_INLINE int reserve(int bytes) {
    if (offset_ + bytes > kRingBytes) {
      position_ += kRingBytes - offset_;
      offset_ = 0;
    }
    // The lanes look at the slots together. Those that are in the way are the oldest.
    const unsigned mine = freed_ + (lane_index() - freed_) % kSlots;
    const bool in_the_way =
        mine - freed_ < sent_ - freed_ &&
        (sent_ - mine == kSlots || position_ + bytes - slot_position_ > kRingBytes);
    if (const unsigned slots = ballot(in_the_way); slots != 0) {
      // A worker leaves the slots in order, so the last of them speaks for all.
      freed_ += count_bits(slots);
      barrier_wait(&Slots::get().empty[(freed_ - 1) % kSlots], Slots::parity(freed_ - 1));
      if (kBulk) fence_before_bulk();
      sync_warp();  // no lane still waits on the slot that is filled next
    }
    if (static_cast<unsigned>(lane_index()) == sent_ % kSlots) slot_position_ = position_;
    position_ += bytes;
    return (offset_ += bytes) - bytes;
  }

  unsigned sent_ = 0;
  unsigned freed_ = 0;
  int offset_ = 0;
  unsigned position_ = 0;       // as offset_, but it counts on past the ring's end
  unsigned slot_position_ = 0;  // of the item in the slot that has this lane's number
};

// Each worker warp is a reader, and sees every item.
class RingReader {
 public:
  SMMFORGE_INLINE Notice take() const {
    barrier_wait(&Slots::get().full[taken_ % kSlots], Slots::parity(taken_));
    return Slots::get().notices[taken_ % kSlots];
  }

  SMMFORGE_INLINE void release() {
    sync_warp();
    if (lane_index() == 0) barrier_arrive(&Slots::get().empty[taken_ % kSlots]);
    ++taken_;
  }

 private:
  unsigned taken_ = 0;
};

}  // namespace smmforge::kernel::patch
