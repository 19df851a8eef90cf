// The checks that every other test relies on.
#include "tests/support/helpers.hpp"
#include "tuning/workloads/stack_reference.hpp"

namespace smmforge::test {
namespace {

Array doubles(const std::vector<double>& values) { return Array::of(Role::kInput, values); }

TEST(StackReference, AcceptsTheProductWorkedByHandAndNothingElse) {
  Stack stack{.transpose_limit = smm::kNeverTransposed};
  stack.add({2, 2, 2, 0, 0, 1});
  const StackReference reference(stack, 2, doubles({1, 2, 3, 4}), doubles({5, 6, 7, 8}),
                                 doubles({9, 1, 1, 1, 1}));
  EXPECT_EQ(reference.error(doubles({9, 47, 69, 63, 93})), 0);
  EXPECT_DOUBLE_EQ(reference.error(doubles({9, 47, 63, 69, 93})), 6.0 / 93);
  EXPECT_EQ(reference.error(doubles({9, 47, 69, NAN, 93})), kWrong);
  EXPECT_EQ(reference.error(doubles({9 + 1e-14, 47, 69, 63, 93})), kWrong);
}

}  // namespace
}  // namespace smmforge::test
