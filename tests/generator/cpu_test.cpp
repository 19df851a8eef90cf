#include <rapidcheck.h>

#include "tests/support/on_device.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge::test {
namespace {

struct CpuMultiply : OnDevice, testing::WithParamInterface<Isa> {};

TEST_P(CpuMultiply, IsRightForAnyShapeTypeAndNumberOfThreads) {
  if (host_cpu().isa < GetParam()) GTEST_SKIP() << "this processor lacks the instructions";
  settings.isa = GetParam();
  EXPECT_TRUE(rc::check([&] {
    const auto up_to = [](int most) { return *rc::gen::inRange(1, most + 1); };
    const std::array sides{up_to(110), up_to(110), up_to(40)};
    const Type type = *rc::gen::elementOf(kTypes);
    Stack stack = awkward_stack(sides[0], sides[1], sides[2], up_to(40), type);
    if (*rc::gen::arbitrary<bool>()) stack.transpose_limit = smm::kNeverTransposed;
    settings.threads = up_to(4);
    RC_ASSERT(
        static_cast<bool>(is_right(StackWorkload(stack, {-2, is_complex(type) ? 1.0 : 0.0}))));
  }));
}

INSTANTIATE_TEST_SUITE_P(Each, CpuMultiply,
                         testing::Values(Isa::kPortable, Isa::kAvx2, Isa::kAvx512),
                         [](const auto& each) {
                           return std::to_string(16 << each.index) + "Bytes";
                         });

}  // namespace
}  // namespace smmforge::test
