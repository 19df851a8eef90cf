#include "runtime/offload/segment.hpp"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <random>

#include "generator/core/error.hpp"

namespace smmforge::offload {
namespace {

[[noreturn]] void fail_to_share(int error) {
  if (error == ENOMEM) throw std::bad_alloc();
  fail(Code::kUnavailable, "System V shared memory is refused: {}", std::strerror(error));
}

int64_t new_token() {
  std::random_device random;
  return std::uniform_int_distribution<int64_t>(1, int64_t{1} << 52)(random);
}

}  // namespace

Segment::Segment(size_t bytes, bool shared) {
  const size_t all = sizeof(Header) + bytes;
  const int64_t token = new_token();
  if (shared && (id_ = shmget(IPC_PRIVATE, all, 0600 | SHM_NORESERVE)) < 0) fail_to_share(errno);
  void* const memory = shared ? shmat(id_, nullptr, 0)
                              : mmap(nullptr, all, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  const int error = errno;
  if (shared) shmctl(id_, IPC_RMID, nullptr);
  if (memory == MAP_FAILED) fail_to_share(error);
  madvise(memory, all, MADV_HUGEPAGE);
  header_ = new (memory) Header{token, bytes};
}

Segment::Segment(Address address) : id_(static_cast<int>(address.id)) {
  void* const memory = shmat(id_, nullptr, 0);
  if (memory == MAP_FAILED) fail_to_share(errno);
  header_ = static_cast<Header*>(memory);
  if (header_->token == address.token) return;
  shmdt(memory);
  fail(Code::kUnavailable, "the shared memory belongs to another node or IPC namespace");
}

Segment::~Segment() {
  attachment.reset();
  id_ >= 0 ? shmdt(header_) : munmap(header_, sizeof(Header) + bytes());
}

void Signal::raise() {
  ++count_;
  syscall(SYS_futex, &count_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

void Signal::await_change(uint32_t seen, const std::function<void()>& meanwhile) const {
  // A sleeper that woke more often would take cores from the threads that it is waiting for.
  constexpr timespec kNap{.tv_nsec = 20'000'000};
  while (count() == seen) {
    syscall(SYS_futex, &count_, FUTEX_WAIT, seen, meanwhile ? &kNap : nullptr, nullptr, 0);
    if (meanwhile && count() == seen) meanwhile();
  }
}

}  // namespace smmforge::offload
