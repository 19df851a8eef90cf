// The queue in shared memory from a thread block's feeder to its workers. An item has a slot, with
// two barriers and a notice, and as many bytes of the ring as it needs.
#pragma once

#include "common/warp.cuh"
#include "patch/plan.cuh"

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

template <Plan P>
SMMFORGE_INLINE void open_ring() {
  if (thread_index() < kSlots) {
    barrier_init(&Slots::get().full[thread_index()], P.bulk ? 1 : 1 + kWarpSize);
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
template <Plan P>
class RingWriter {
 public:
  // The two loads land side by side.
  SMMFORGE_INLINE void send(Notice notice, Load first, Load second) {
    const int bytes = first.bytes + second.bytes;
    notice.offset = reserve(bytes);
    const unsigned slot = sent_++ % kSlots;
    CopyBarrier* full = &Slots::get().full[slot];
    copy(Slots::ring() + notice.offset, first, full);
    copy(Slots::ring() + notice.offset + first.bytes, second, full);
    if (!P.bulk) barrier_arrive_after_copies(full);
    if (lane_index() != 0) return;
    Slots::get().notices[slot] = notice;
    P.bulk ? barrier_arrive_expecting(full, bytes) : barrier_arrive(full);
  }

 private:
  static SMMFORGE_INLINE void copy(char* to, Load load, CopyBarrier* full) {
    if constexpr (P.bulk) {
      if (lane_index() == 0 && load.bytes > 0) copy_bulk(to, load.source, load.bytes, full);
    } else {
      for (int at = lane_index() * 16; at < load.bytes; at += kWarpSize * 16) {
        copy_async(reinterpret_cast<Complex<double>*>(to + at),
                   reinterpret_cast<const Complex<double>*>(load.source + at));
      }
    }
  }

  // Waits until the workers have left a slot and that many bytes in one stretch.
  SMMFORGE_INLINE int reserve(int bytes) {
    if (offset_ + bytes > P.ring_bytes) {
      position_ += P.ring_bytes - offset_;
      offset_ = 0;
    }
    const unsigned before = freed_;
    for (; freed_ != sent_; ++freed_) {
      const unsigned oldest = shuffle(slot_position_, static_cast<int>(freed_ % kSlots));
      if (sent_ - freed_ < kSlots && position_ + bytes - oldest <= P.ring_bytes) break;
      barrier_wait(&Slots::get().empty[freed_ % kSlots], Slots::parity(freed_));
    }
    if (P.bulk && freed_ != before) fence_before_bulk();
    sync_warp();  // no lane still waits on the slot that is filled next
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
