#include "runtime/core/jit/background.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <thread>

#include "generator/cpu/thread_pool.hpp"

namespace smmforge {
namespace {

std::atomic<bool> only_idle_cores = false;

// A thread lives for as long as there are jobs.
class Workers {
 public:
  static Workers& get() {
    static auto& instance = *new Workers;
    return instance;
  }

  void add(std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    if (closed_) return;
    if (owner_.exchange(getpid()) == 0) std::atexit([] { get().close(); });
    jobs_.push_back(std::move(job));
    if (threads_ >= most_threads_) return;
    std::thread(&Workers::work, this).detach();
    ++threads_;
  }

  void await(std::chrono::milliseconds patience) {
    if (owner_ != getpid()) return;  // nothing was started, or this is a forked child
    std::unique_lock lock(mutex_);
    idle_.wait_for(lock, patience, [&] { return threads_ == 0; });
  }

  // NVRTC's static objects must outlive every compile.
  void close() {
    if (owner_ != getpid()) return;
    std::unique_lock lock(mutex_);
    closed_ = true;
    jobs_.clear();
    idle_.wait(lock, [&] { return threads_ == 0; });
  }

 private:
  void work() {
    become_background_thread();
    std::unique_lock lock(mutex_);
    while (!jobs_.empty()) {
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
      lock.lock();
    }
    if (--threads_ == 0) idle_.notify_all();
  }

  // The host program needs half of its cores for itself.
  const int most_threads_ = std::clamp(usable_cores() / 2, 1, 8);
  std::atomic<pid_t> owner_ = 0;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::deque<std::function<void()>> jobs_;
  int threads_ = 0;
  bool closed_ = false;
};

// NVRTC makes some of its static objects during a compile, so they would be destroyed before the
// atexit handler runs. The main thread's thread-local objects go before any of them.
struct MainThreadGuard {
  ~MainThreadGuard() { Workers::get().close(); }
};

[[gnu::constructor]] void guard_main_thread() {
  if (syscall(SYS_gettid) == getpid()) {
    thread_local const MainThreadGuard guard;
  }
}

}  // namespace

void run_in_background(std::function<void()> job) { Workers::get().add(std::move(job)); }

void keep_background_to_idle_cores() { only_idle_cores = true; }

void become_background_thread() {
  spread_over_usable_cores();
  const sched_param none{};
  if (only_idle_cores) sched_setscheduler(0, SCHED_IDLE, &none);
}

void await_background(std::chrono::seconds patience) { Workers::get().await(patience); }

}  // namespace smmforge
