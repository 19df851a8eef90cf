#include "runtime/offload/preparations.hpp"

#include "runtime/core/jit/background.hpp"

namespace smmforge::offload {

void Preparations::add(Need need, Job job) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) return;
  context_ != nullptr ? start(need, std::move(job)) : waiting_.push_back({need, std::move(job)});
}

void Preparations::open(const Device& device, const ops::Context& context) {
  const std::lock_guard lock(mutex_);
  device_ = &device;
  context_ = &context;
  for (auto& [need, job] : std::exchange(waiting_, {})) start(need, std::move(job));
}

void Preparations::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  waiting_.clear();
  started_.clear();
}

// The future keeps the job's exception, and nobody asks it.
void Preparations::start(Need need, Job job) {
  const int delay = need == Need::kFirstCall ? 1 : 0;
  started_.push_back(std::async(std::launch::async, [this, delay, work = std::move(job)] {
    const auto end = [delay](std::atomic<int>* count) { *count -= delay; };
    const std::unique_ptr<std::atomic<int>, decltype(end)> in_any_case(&delaying_, end);
    become_background_thread();
    device_->bind();
    work(*context_);
  }));
  delaying_ += delay;
}

}  // namespace smmforge::offload
