// Getting a program's machine code: from this process's memory, from disk, or from NVRTC.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "generator/core/error.hpp"
#include "runtime/core/cache/disk_cache.hpp"
#include "runtime/core/jit/nvrtc.hpp"

namespace smmforge {

// There is one Build for each program, target and cache, and it lasts as long as the process.
class Build {
 public:
  // Looks in the cache, but does not compile.
  static Build& of(const Variant& variant, Target target, const DiskCache& cache);

  // How many programs this process has given to NVRTC.
  static int compiles();

  const Program& program() const { return program_; }
  bool done() const { return done_.load(std::memory_order_acquire); }

  bool is_on_disk() const { return cache_.load(key_).has_value(); }

  // Compiles on this thread, unless another is doing so or has. A failure is kept for image().
  void finish();

  // Queues finish() for a background thread.
  void finish_later();

  // Finishes, and fails if the compile did.
  const std::string& image();

  // Names the kernel in the image, once there is one.
  const std::string& symbol() const { return symbol_; }

  // Returns null unless the kernel is a user's.
  const user::Source* users_source() const { return users_.get(); }

 private:
  Build(Program program, std::shared_ptr<const user::Source> users, Target target, DiskCache cache,
        std::string key, std::string label);

  void keep(std::string compiled);

  const Program program_;
  const std::shared_ptr<const user::Source> users_;
  const Target target_;
  const DiskCache cache_;
  const std::string key_;
  const std::string label_;
  std::mutex compiling_;
  std::atomic<bool> done_ = false;
  std::string image_;
  std::string symbol_ = "smmforge_kernel";
  std::optional<Failure> failure_;
};

}  // namespace smmforge
