// Work that a leader does ahead of the calls that need it, such as compiling kernels and opening
// libraries. Each job has a thread of its own, and starts as soon as the device is open.
#pragma once

#include <future>
#include <list>

#include "runtime/backends/device.hpp"
#include "runtime/ops/context.hpp"

namespace smmforge::offload {

class Preparations {
 public:
  using Job = std::function<void(const ops::Context& context)>;

  // Calls can be made without the first kind of job, but more slowly. They would wait for the
  // second.
  enum class Need { kSpeed, kFirstCall };

  // A job's failure is dropped, since the call that needs its work will meet and report it.
  void add(Need need, Job job);

  // Lets the jobs run. Both objects must last until close().
  void open(const Device& device, const ops::Context& context);

  // Drops the jobs that have not started and any later ones, and waits for the others.
  void close();

  bool delay_calls() const { return delaying_ > 0; }

 private:
  void start(Need need, Job job);

  std::mutex mutex_;
  const Device* device_ = nullptr;
  const ops::Context* context_ = nullptr;
  bool is_closed_ = false;
  std::vector<std::pair<Need, Job>> waiting_;
  std::atomic<int> delaying_ = 0;
  std::list<std::future<void>> started_;
};

}  // namespace smmforge::offload
