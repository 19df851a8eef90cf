#include "runtime/backends/cuda/busy_streams.hpp"

#include <gtest/gtest.h>

namespace smmforge::test {
namespace {

TEST(BusyStreams, DividesTheGpuOnlyWhileManyStreamsLaunch) {
  using std::chrono::microseconds;
  BusyStreams busy;
  const std::array<char, 16> streams{};
  BusyStreams::Time now{std::chrono::seconds(1)};
  for (int i = 0; i < 20; ++i)
    EXPECT_EQ(busy.note_launch(1, streams.data(), now += microseconds(2)), 1);
  for (const char& stream : streams) busy.note_launch(1, &stream, now += microseconds(2));
  EXPECT_EQ(busy.note_launch(1, streams.data(), now), 8);
  for (const char& stream : streams)
    EXPECT_EQ(busy.note_launch(1, &stream, now += microseconds(1000)), 1);
}

TEST(BusyStreams, DoesNotCountTheStreamsOfOtherGpus) {
  BusyStreams busy;
  const std::array<char, 8> streams{};
  const BusyStreams::Time now{std::chrono::seconds(1)};
  for (size_t gpu = 0; gpu < streams.size(); ++gpu)
    EXPECT_EQ(busy.note_launch(gpu + 1, &streams.at(gpu), now), 1);
}

}  // namespace
}  // namespace smmforge::test
