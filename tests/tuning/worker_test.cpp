// The deadline of a worker that shares its GPU.
#include "tuning/workers/worker.hpp"

#include <thread>

#include "tests/support/helpers.hpp"
#include "tuning/timing/timer.hpp"

namespace smmforge::test {
namespace {

// A worker that takes its turn on the GPU. It then hangs if the request has a count.
Reply take_a_turn(const Request& request) {
  Settings settings;
  settings.backend = BackendKind::kCuda;
  static const std::unique_ptr<Device> device = open_device(settings, 0);
  static std::optional<GpuTurn> turn;
  if (request.kind == Request::Kind::kTrial) turn.emplace(*device);
  if (request.count > 0) pause();
  return {};
}

Status answer_of(Worker& worker) {
  std::optional<Reply> reply;
  while (!(reply = worker.collect())) Worker::await_any(std::array{&worker});
  return reply->status;
}

TEST(StandInWorker, DoesNotTimeOutWhileAnotherHasTheGpuButDoesInItsOwnTurn) {
  Worker other(take_a_turn);
  Worker own(take_a_turn);
  other.send({Request::Kind::kTrial}, 100);
  own.send({Request::Kind::kLoad}, 100);
  ASSERT_EQ(answer_of(other), Status::kOk);
  ASSERT_EQ(answer_of(own), Status::kOk);

  own.send({Request::Kind::kTrial}, 1);
  std::this_thread::sleep_for(std::chrono::milliseconds(1200));
  ASSERT_FALSE(own.collect().has_value());
  other.stop();
  EXPECT_EQ(answer_of(own), Status::kOk);

  own.send({.kind = Request::Kind::kTrial, .count = 1}, 0.05);
  EXPECT_EQ(answer_of(own), Status::kTimeout);
}

}  // namespace
}  // namespace smmforge::test
