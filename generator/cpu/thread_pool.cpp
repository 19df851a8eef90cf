#include "generator/cpu/thread_pool.hpp"

#include <sched.h>

#include <algorithm>

namespace smmforge {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::dispatch(double wanted, const void* body, Call call) {
  const int parts = static_cast<int>(std::min<double>(wanted, size_));
  std::unique_lock caller(caller_, std::defer_lock);
  if (parts <= 1 || !caller.try_lock()) {
    call(body, 0, 1);
    return;
  }
  while (std::ssize(threads_) + 1 < parts) {
    threads_.emplace_back(&ThreadPool::serve, this, threads_.size() + 1, round_);
  }
  std::unique_lock lock(mutex_);
  body_ = body;
  call_ = call;
  parts_ = parts;
  running_ = parts - 1;
  ++round_;
  lock.unlock();
  started_.notify_all();
  call(body, 0, parts);
  lock.lock();
  finished_.wait(lock, [&] { return running_ == 0; });
}

void ThreadPool::serve(int part, uint64_t seen) {
  std::unique_lock lock(mutex_);
  for (;;) {
    started_.wait(lock, [&] { return stopping_ || round_ != seen; });
    if (stopping_) return;
    seen = round_;
    if (part >= parts_) continue;
    lock.unlock();
    call_(body_, part, parts_);
    lock.lock();
    if (--running_ == 0) finished_.notify_one();
  }
}

}  // namespace smmforge
