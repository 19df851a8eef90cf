#include "runtime/api/boundary.hpp"
#include "smmforge.hpp"
#include "tests/support/device_vector.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/workloads/block_workloads.hpp"

namespace smmforge::test {
namespace {

using testing::ElementsAre;
using ConformanceBlocks = OnDevice;

// Out of order, and with gaps that must stay as they are.
TransposeWorkload scattered_blocks(int rows, int cols, int count, Type type = Type::kF64) {
  std::vector<int32_t> offsets(count);
  for (int i = 0; i < count; ++i) offsets[i] = i * (rows * cols + 1);
  Random(3).shuffle(offsets);
  return {rows, cols, type, offsets};
}

TEST_F(ConformanceBlocks, TransposesEveryType) {
  for (const Type type : kTypes) EXPECT_TRUE(is_right(scattered_blocks(5, 13, 211, type)));
}

TEST_F(ConformanceBlocks, TransposesAcrossTheLimitsOfSharedMemory) {
  for (const Jit jit : {Jit::kSync, Jit::kOff}) {
    settings.jit = jit;
    for (const auto& [rows, cols] :
         {std::pair{1, 9}, {2, 2}, {23, 23}, {78, 78}, {79, 79}, {80, 80}, {301, 170}}) {
      EXPECT_TRUE(is_right(scattered_blocks(rows, cols, 5)));
    }
    EXPECT_TRUE(is_right(scattered_blocks(80, 79, 3, Type::kC128)));
  }
}

TEST_F(ConformanceBlocks, SumsSquaresOfBlocksOfAnyLength) {
  Random random(1);
  for (const Type type : kTypes) {
    for (const int longest : {3, 30, 200, 3000}) {
      std::vector<int32_t> lengths(300'000 / longest / 20 + 1);
      for (int32_t& length : lengths) length = random.below(longest);
      EXPECT_TRUE(is_right(NormsWorkload(type, lengths))) << longest;
    }
  }
}

TEST_F(ConformanceBlocks, EachValueOfEachTunableIsRight) {
  const TransposeWorkload transposes = scattered_blocks(22, 9, 101);
  const NormsWorkload norms(Type::kF64, std::vector<int32_t>(5001, 25));
  for (const Workload* workload : std::array<const Workload*, 2>{&transposes, &norms}) {
    for (const Variant& variant : covering_variants(workload->problem(), 1)) {
      EXPECT_TRUE(is_right(*workload, variant));
    }
  }
}

TEST_F(ConformanceBlocks, WorksFromAMatrixsIndex) {
  const Context context;
  // 1-based: a 3 x 2 block, an absent one, a 2 x 2 one, and a 3 x 1 one that comes first in memory.
  const BlockIndex index{{2, 3}, {2, 1}, {2, 1, 4, 1, 2, 0, 1, 1, 10, 2, 2, 1}, 1};
  const DeviceVector<double> data(*device, {1, 1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  const DeviceVector<float> norms(*device, {-1, -1, -1, -1});
  context.norms(index, data.get(), norms.get());
  context.transpose(index, data.get());
  EXPECT_THAT(norms.read(), ElementsAre(91, 0, 294, 3));
  EXPECT_THAT(data.read(), ElementsAre(1, 1, 1, 1, 4, 2, 5, 3, 6, 7, 9, 8, 10));
}

TEST_F(ConformanceBlocks, RefusesAnIndexThatLeavesTheMatrixBeforeAnyWork) {
  const DeviceVector<double> data(*device, {1, 2, 3, 4});
  const BlockIndex index{{2}, {2}, {0, 0, 0, 1, 0, 0}};
  EXPECT_THAT([&] { Context().transpose(index, data.get()); }, fails_with("a block's row is 1"));
  EXPECT_THAT(data.read(), ElementsAre(1, 2, 3, 4));
}

}  // namespace
}  // namespace smmforge::test
