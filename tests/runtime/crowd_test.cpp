#include "runtime/backends/cuda/crowd.hpp"

#include <gtest/gtest.h>

namespace smmforge::test {
namespace {

TEST(Crowd, DividesTheGpuOnlyWhileManyStreamsLaunch) {
  using std::chrono::microseconds;
  Crowd crowd;
  const std::array<char, 16> streams{};
  Crowd::Time now{std::chrono::seconds(1)};
  for (int i = 0; i < 20; ++i) EXPECT_EQ(crowd.join(streams.data(), now += microseconds(2)), 1);
  for (const char& stream : streams) crowd.join(&stream, now += microseconds(2));
  EXPECT_EQ(crowd.join(streams.data(), now), 8);
  for (const char& stream : streams) EXPECT_EQ(crowd.join(&stream, now += microseconds(1000)), 1);
}

}  // namespace
}  // namespace smmforge::test
