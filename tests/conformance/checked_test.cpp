// Checked mode.
#include "smmforge.hpp"
#include "tests/support/device_vector.hpp"
#include "tests/support/on_device.hpp"

namespace smmforge::test {
namespace {

using ConformanceChecked = OnDevice;

TEST_F(ConformanceChecked, HoldsAStackAgainstTheGivenLengths) {
  const Context context;
  const auto checking = [&](const std::vector<int>& entries) {
    return [&, entries] {
      const DeviceVector<int> stack(*device, entries);
      context.check_stack<double>({2, 3, 4, SMMFORGE_B_NORMAL, 1}, stack.get(), 2, 16, 24, 12);
    };
  };
  EXPECT_NO_THROW(checking({1, 1, 1, 9, 13, 7})());
  EXPECT_NO_THROW(checking({1, 1, 7, 9, 13, 7})());
  EXPECT_THAT(checking({1, 1, 1, 10, 13, 7}),
              fails_with("entry 2 has a block of 8 elements at offset 10 of a, which has 16"));
  EXPECT_THAT(checking({1, 1, 1, 9, 14, 7}), fails_with("of b, which has 24"));
  EXPECT_THAT(checking({1, 1, 0, 9, 13, 7}), fails_with("offset 0 of c, which starts at 1"));
  EXPECT_THAT(checking({INT32_MAX, 1, 1, 1, 1, 1}), fails_with("offset 2147483647 of a"));
  EXPECT_THAT(checking({1, 1, 6, 1, 1, 1}), fails_with("entries 2 and 1 overlap"));
}

TEST_F(ConformanceChecked, HoldsEachTaskToItsOwnSizes) {
  const Context context;
  const smmforge_mixed mixed{sizeof mixed, SMMFORGE_F64, 0, 0, 0, nullptr, nullptr};
  const auto checking = [&](const std::vector<int>& tasks) {
    return [&, tasks] {
      check(smmforge_check_mixed(context.get(), &mixed, tasks.data(), 2, 6, 6, 6));
    };
  };
  EXPECT_NO_THROW(checking({2, 3, 2, 0, 0, 0, 0, 9, 9, -5, 99, 99})());
  EXPECT_THAT(checking({2, 3, 2, 0, 0, 0, 1, 1, 7, 0, 0, 0}),
              fails_with("entry 1 has a block of 7"));
  EXPECT_THAT(checking({2, 3, 2, 0, 0, 0, 3, 2, 2, 0, 0, 0}), fails_with("overlap"));
  EXPECT_THAT(checking({2, 3, 2, 0, 0, 0, -1, 2, 2, 0, 0, 0}), fails_with("a size in tasks is -1"));
}

TEST_F(ConformanceChecked, TheVariableChecksEveryCallAndLeavesCAlone) {
  setenv("SMMFORGE_CHECK", "1", 1);
  const Context context;
  unsetenv("SMMFORGE_CHECK");
  const DeviceVector<double> data(*device, {2, 3, 1});
  const auto multiply = [&](int a) {
    const DeviceVector<int> stack(*device, {a, 1, 2});
    context.multiply_stack({1, 1, 1}, stack.get(), 1, data.get(), data.get(), data.get());
  };
  EXPECT_THAT([&] { multiply(-1); }, fails_with("offset -1 of a"));
  EXPECT_THAT([&] { multiply(2); }, fails_with("c in entry 0 overlaps the block of a in entry 0"));
  const std::array chain{1, 1, 1, 0, 0, 1, 1, 1, 1, 0, 1, 2};
  EXPECT_THAT(
      [&] { context.multiply_mixed({}, chain.data(), 2, data.get(), data.get(), data.get()); },
      fails_with("c in entry 0 overlaps the block of b in entry 1"));
  if (place() != Place::kCpu) {
    EXPECT_THAT([&] { multiply(3); }, fails_with("offset 3 of a, which has 3"));
    const std::array task{1, 1, 2, 0, 2, 2};
    EXPECT_THAT(
        [&] { context.multiply_mixed({}, task.data(), 1, data.get(), data.get(), data.get()); },
        fails_with("of b, which has 3"));
  }
  multiply(0);
  EXPECT_THAT(data.read(), testing::ElementsAre(2, 3, 7));
}

}  // namespace
}  // namespace smmforge::test
