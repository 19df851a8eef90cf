// This process's back end and device. They start on a thread of their own while CP2K reads its
// input. Only CP2K's main thread calls these functions.
#pragma once

#include <chrono>
#include <future>

#include "runtime/backends/device.hpp"
#include "runtime/distributed/blocks.hpp"
#include "runtime/dropin/cp2k/outbox.hpp"
#include "runtime/ops/product/effort.hpp"

namespace smmforge::cp2k {

using ops::Queue;

class Engine {
 public:
  // Made on first use, after MPI has started, and never destroyed. Fails for an unknown host or a
  // bad variable.
  static Engine& get();

  const PreloadSettings& settings() const { return preload_; }

  // For copies on the host. A rank has as many as CP2K gives it, and while it leads, also the cores
  // of the ranks that sleep.
  ThreadPool& threads() { return threads_; }
  ThreadPool& leader_threads() { return leader_threads_; }
  Outbox& outbox() { return outbox_; }

  bool is_starting() const;
  // Where results must not depend on its pace, or CP2K's threads leave it no core to start on.
  bool must_be_waited_for() const;
  // By the model of this rank's GPU if that is open, and otherwise by the plain rule.
  double seconds_for(const ops::product::Effort& effort) const;

  // Those below wait for that, and fail if there is no usable device.
  void require_device() const { start_.get(); }

  // The same for the ranks that use the same device and can share memory.
  const std::string& place() const;
  const Queue& queue();

  // What the summary calls the device; empty if it was not opened.
  const std::string& device_name() const { return device_name_; }

  // Before the process ends.
  void stop() const;

 private:
  Engine();
  void start(int chosen, int local_rank);
  void open();

  const PreloadSettings preload_;
  Settings settings_;
  ThreadPool threads_;
  ThreadPool leader_threads_;
  Outbox outbox_;
  const std::chrono::steady_clock::time_point made_ = std::chrono::steady_clock::now();
  int ordinal_ = 0;
  std::string place_;
  std::string device_name_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<ops::Context> context_;
  std::optional<Queue> queue_;
  std::shared_future<void> start_;
};

}  // namespace smmforge::cp2k
