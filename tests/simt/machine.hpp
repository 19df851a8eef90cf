// What a kernel that was compiled for the host asks of the emulated GPU. It includes nothing, so
// that kernels compile quickly.
#pragma once

namespace smmforge::simt {

struct Lane {
  alignas(16) unsigned char bytes[32];
};

class Machine {
 public:
  // Of the running thread.
  int thread = 0;
  int threads = 0;
  int block_sides[3] = {};
  int block[3] = {};
  int grid[3] = {};
  char* shared = nullptr;

  virtual void barrier(int id, int count) = 0;

  // Waits for the whole warp, and returns what each of its lanes gave.
  virtual const Lane* exchange(const void* value, int bytes) = 0;

  virtual void init_copy_barrier(const void* barrier, int arrivals) = 0;
  virtual void arrive(const void* barrier) = 0;
  virtual void await_phase(const void* barrier, int parity) = 0;

  // The copy lands with the barrier at which the thread next arrives.
  virtual void copy_later(void* to, const void* from, int bytes) = 0;

  [[noreturn]] virtual void fault(const char* cause) = 0;

 protected:
  ~Machine() = default;
};

// What a kernel's library exports, under the name smmforge_kernel.
struct Entry {
  void (*run)(Machine& on, const void* args);
  int argument_bytes;
  int most_threads;
  const int* sizes = nullptr;  // A user's kernel lists the bytes of its parameters, and then a 0.
};

}  // namespace smmforge::simt
