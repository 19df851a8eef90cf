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
    EXPECT_EQ(busy.note_launch(streams.data(), now += microseconds(2)), 1);
  for (const char& stream : streams) busy.note_launch(&stream, now += microseconds(2));
  EXPECT_EQ(busy.note_launch(streams.data(), now), 8);
  for (const char& stream : streams)
    EXPECT_EQ(busy.note_launch(&stream, now += microseconds(1000)), 1);
}

}  // namespace
}  // namespace smmforge::test
