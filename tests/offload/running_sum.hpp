// All that a routine needs, apart from its row in the host's table. The host's version adds a
// vector to a running sum and returns that. Ours keeps the sum on the device between the calls.
#pragma once

#include <numeric>

#include "runtime/offload/session.hpp"

namespace smmforge::test {

inline void compute_running_sum(offload::Task& task) {
  Backend& backend = *task.context.backend;
  const Stream stream = backend.own_stream(nullptr);
  std::vector<double> values = task.requests.front().get_all<double>();
  Buffer& sum = task.kept.get<Buffer>();
  std::vector<double> before(values.size());
  if (sum.as() != nullptr)
    backend.download(before.data(), sum.as(), before.size() * sizeof(double), stream);
  std::ranges::transform(values, before, values.begin(), std::plus{});
  sum = backend.copy_of(values, Lifetime::kOwnStream, stream);
  task.reply.put_all<double>(values);
}

inline const offload::Routine kRunningSum{"running_sum", Subject::kProducts, compute_running_sum};

// It names no communicator, so each rank calls it when it likes.
class RunningSumCall final : public offload::Call {
 public:
  explicit RunningSumCall(std::vector<double>& values) : values_(values) {}

  offload::Cost cost(const offload::Ranks& /*ranks*/, const offload::GpuModel& /*gpu*/) override {
    return {.flops = static_cast<double>(values_.size()), .gpu_seconds = 1e-4};
  }

  void write_request(offload::Outbox& request, const offload::Placement& /*placement*/,
                     ThreadPool& /*threads*/) override {
    request.put_all<double>(values_);
  }

  void read_reply(offload::Reader reply, ThreadPool& /*threads*/) override {
    ours_ = reply.get_all<double>();
  }

  offload::Difference compare_with_host() override {
    return {std::transform_reduce(
                ours_.begin(), ours_.end(), values_.begin(), 0.0,
                [](double x, double y) { return std::max(x, y); },
                [](double x, double y) { return std::abs(x - y); }),
            1e-12};
  }

  void commit(ThreadPool& /*threads*/) noexcept override { values_ = ours_; }

 private:
  std::vector<double>& values_;
  std::vector<double> ours_;
};

}  // namespace smmforge::test
