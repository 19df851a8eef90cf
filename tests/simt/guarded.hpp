// Memory with a forbidden page on each side. One end touches its page, so that a step past that end
// is a segmentation fault. It starts out as NaNs.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <new>

namespace smmforge::simt {

class Guarded {
 public:
  Guarded(size_t bytes, bool guard_the_end) : bytes_(bytes) {
    const size_t page = sysconf(_SC_PAGESIZE);
    const size_t inner = (bytes + page - 1) / page * page;
    mapped_ = inner + 2 * page;
    base_ =
        static_cast<char*>(mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (base_ == MAP_FAILED) throw std::bad_alloc();
    mprotect(base_ + page, inner, PROT_READ | PROT_WRITE);
    data_ = base_ + page + (guard_the_end ? inner - bytes : 0);
    poison();
  }
  Guarded(const Guarded&) = delete;
  ~Guarded() { munmap(base_, mapped_); }

  char* data() const { return data_; }
  size_t bytes() const { return bytes_; }
  void poison() const { std::memset(data_, 0xff, bytes_); }

 private:
  size_t bytes_;
  size_t mapped_;
  char* base_;
  char* data_;
};

}  // namespace smmforge::simt
