#include "runtime/dropin/cp2k/outbox.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstring>

#include "generator/core/error.hpp"

namespace smmforge::cp2k {
namespace {

constexpr size_t kHeaderBytes = 64;  // the bell
constexpr size_t kGrowthBytes = 2 << 20;

std::atomic_ref<uint32_t> bell_in(char* memory) {
  return std::atomic_ref(*reinterpret_cast<uint32_t*>(memory));
}

}  // namespace

Outbox::Outbox(bool shared) {
  // Growing past a limit on the size of files would kill the process.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  if (shared && limit.rlim_cur == RLIM_INFINITY)
    descriptor_ = memfd_create("smmforge", MFD_CLOEXEC);
  append(0);
}

Outbox::Outbox(int process, int descriptor)
    : descriptor_(open(text("/proc/{}/fd/{}", process, descriptor).c_str(), O_RDWR | O_CLOEXEC)) {
  if (descriptor_ < 0) fail(Code::kUnavailable, "cannot share memory: {}", std::strerror(errno));
  parcels();
}

Outbox::~Outbox() {
  munmap(memory_, bytes_);
  if (descriptor_ >= 0) close(descriptor_);
}

void Outbox::map(size_t bytes) {
  const int kind = descriptor_ >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
  void* mapped = memory_ == nullptr
                     ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, kind, descriptor_, 0)
                     : mremap(memory_, bytes_, bytes, MREMAP_MAYMOVE);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  madvise(mapped, bytes, MADV_HUGEPAGE);
  memory_ = static_cast<char*>(mapped);
  bytes_ = bytes;
}

double* Outbox::append(size_t words) {
  const size_t needed = kHeaderBytes + (used_ + words) * sizeof(double);
  if (needed > bytes_) {
    const size_t bytes = (needed / kGrowthBytes + 1) * kGrowthBytes;
    if (descriptor_ >= 0 && ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0)
      throw std::bad_alloc();
    map(bytes);
  }
  used_ += words;
  return reinterpret_cast<double*>(memory_ + kHeaderBytes) + (used_ - words);
}

const double* Outbox::parcels() {
  const off_t bytes = descriptor_ >= 0 ? lseek(descriptor_, 0, SEEK_END) : 0;
  if (bytes > static_cast<off_t>(bytes_)) map(bytes);
  return reinterpret_cast<double*>(memory_ + kHeaderBytes);
}

uint32_t Outbox::rings() const { return bell_in(memory_).load(); }

void Outbox::ring() const {
  ++bell_in(memory_);
  syscall(SYS_futex, memory_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

void Outbox::await_ring(uint32_t rings_before) const {
  while (rings() == rings_before) {
    syscall(SYS_futex, memory_, FUTEX_WAIT, rings_before, nullptr, nullptr, 0);
  }
}

}  // namespace smmforge::cp2k
