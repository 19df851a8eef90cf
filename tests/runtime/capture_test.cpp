#include "tests/support/on_device.hpp"
#include "tuning/data/synthetic.hpp"
#include "tuning/readers/input.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge::test {
namespace {

using testing::HasSubstr;
using ConformanceCapture = OnDevice;

TEST_F(ConformanceCapture, RanksShareAFolderThatTheBenchReplays) {
  settings.capture_dir = scratch_folder() / "made";
  const Stack uniform = awkward_stack(17, 15, 13, 40);
  const Stack mixed = mixed_stack({2, 9}, 4e5);
  for (int rank = 0; rank < 3; ++rank) EXPECT_TRUE(is_right(StackWorkload(uniform, 1, rank % 2)));
  EXPECT_TRUE(is_right(StackWorkload(mixed)));

  const std::vector<ShapeUse> uses = read_input(settings.capture_dir).uses;
  ASSERT_EQ(uses.size(), 2U + 8U);
  EXPECT_EQ(uses[0].flops, 3 * uniform.flops());
  EXPECT_EQ(uses[0].stacks.at(0).entries, uniform.entries);
  EXPECT_EQ(uses[1].flops, mixed.flops());
  EXPECT_EQ(uses[1].stacks.at(0).entries, mixed.entries);
  EXPECT_TRUE(uses[2].in_mixed);

  const Outcome replay = run("smmforge bench " + settings.capture_dir.string());
  EXPECT_EQ(replay.status, 0) << replay.err;
  EXPECT_THAT(replay.out, AllOf(HasSubstr("17x15x13 f64 of 40"), HasSubstr("mixed f64")));
}

using Capture = OnDevice;

TEST_F(Capture, KeepsEveryWeightButOnlyTheHeaviestSamples) {
  settings.capture_dir = scratch_folder();
  {
    const smmforge_context context(settings);
    std::vector<double> data(100);
    const std::vector<int32_t> stack(3 * 40'000UL);
    for (int k = 1; k <= 20; ++k) {
      const smmforge_product product{sizeof product, 1, 1, k, 0, 0, 0, nullptr};
      smmforge_multiply_stack(const_cast<smmforge_context*>(&context), &product, stack.data(),
                              40'000, data.data(), data.data(), &data.back(), nullptr, nullptr);
    }
  }
  const std::vector<ShapeUse> uses = read_input(settings.capture_dir).uses;
  ASSERT_EQ(uses.size(), 20U);
  EXPECT_EQ(uses[9].stacks.at(0).entries.size(), 32768U);
  EXPECT_TRUE(uses[10].stacks.empty());
}

TEST(CaptureFile, ClosesGapsAndKeepsAlignment) {
  const auto file = file_with("a.capture",
                              "smmforge capture 1\nshape 2 2 2 c64 0 128\nstack 2\n"
                              "1000000004 1 7\n2000000001 1 7\nend\n");
  const Stack stack = read_input(file).uses.at(0).stacks.at(0);
  EXPECT_EQ(stack.type, Type::kC64);
  EXPECT_THAT(stack.entries,
              testing::ElementsAre(StackEntry{2, 2, 2, 3, 0, 6}, StackEntry{2, 2, 2, 16, 0, 6}));
}

TEST(CaptureFile, RefusesALaterFormatAndACutFile) {
  const auto reading = [](const char* contents) {
    return [=] { read_input(file_with("a.capture", contents)); };
  };
  EXPECT_THAT(reading("smmforge capture 2\n"), fails_with("a.capture:1: format 2 needs a later"));
  EXPECT_THAT(reading("smmforge capture 1\nshape 2 2 2 f64 0 16\n"), fails_with("cut short"));
  EXPECT_THAT([] { read_input(scratch_folder()); }, fails_with("no capture"));
}

}  // namespace
}  // namespace smmforge::test
