#include "smmforge.hpp"
#include "tests/support/device_vector.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/workloads/batch_workload.hpp"

namespace smmforge::test {
namespace {

using ConformanceBatch = OnDevice;

TEST_F(ConformanceBatch, MultipliesEveryTypeInEveryOrder) {
  using enum BatchOrder;
  for (const Type type : kTypes) {
    for (const BatchOrder a : {kRows, kColumns, kBackwards, kOneForAll}) {
      for (const BatchOrder b : {kRows, kColumns, kBackwards, kOneForAll}) {
        for (const BatchOrder c : {kRows, kColumns, kBackwards})
          EXPECT_TRUE(is_right(BatchWorkload(5, 23, 19, 13, type, {a, b, c})));
      }
    }
  }
}

TEST_F(ConformanceBatch, MultipliesLargeMatricesInEveryOrderWhereCublasMayServe) {
  if (place() != Place::kGpu) GTEST_SKIP() << "it needs cuBLAS";
  using enum BatchOrder;
  settings.jit = Jit::kSync;
  for (const Type type : kTypes) {
    for (const BatchOrder a : {kRows, kColumns, kBackwards, kOneForAll}) {
      for (const auto& [b, c] : {std::pair(kRows, kRows),
                                 {kColumns, kRows},
                                 {kRows, kColumns},
                                 {kOneForAll, kColumns},
                                 {kColumns, kBackwards}})
        EXPECT_TRUE(is_right(BatchWorkload(3, 131, 97, 110, type, {a, b, c}).with_cublas()));
    }
  }
}

TEST_F(ConformanceBatch, TakesAnySizes) {
  for (const Jit jit : {Jit::kSync, Jit::kOff}) {
    settings.jit = jit;
    for (const auto& [m, n, k] : {std::array{1, 1, 1}, {8, 8, 8}, {70, 33, 131}, {3, 2, 0}})
      EXPECT_TRUE(is_right(BatchWorkload(9, m, n, k, Type::kF64)));
  }
}

TEST_F(ConformanceBatch, EachValueOfEachTunableIsRight) {
  const BatchWorkload workload(3, 37, 29, 11, Type::kF64);
  for (const Variant& variant : covering_variants(workload.problem(), 1))
    EXPECT_TRUE(is_right(workload, variant));
}

TEST_F(ConformanceBatch, RefusesAResultThatOverlaps) {
  const Context context;
  const DeviceVector<double> data(*device, {1, 2, 3, 4, 0, 0, 0, 0});
  const auto square_into = [&](int offset, int64_t down) {
    return [=, &context, &data] {
      context.multiply_batch({0, 0, 1, 2, 2, 2, {0, 2, 1}, {0, 2, 1}, {0, down, 1}}, data.get(),
                             data.get(), data.get() + offset);
    };
  };
  using testing::HasSubstr;
  EXPECT_THAT(square_into(3, 2), testing::ThrowsMessage<Error>(HasSubstr("a and c overlap")));
  EXPECT_THAT(square_into(4, -2), testing::ThrowsMessage<Error>(HasSubstr("a and c overlap")));
  EXPECT_THAT(square_into(4, 1), testing::ThrowsMessage<Error>(HasSubstr("overlap each other")));
  square_into(4, 2)();
  EXPECT_THAT(data.read(), testing::ElementsAre(1, 2, 3, 4, 7, 10, 15, 22));
}

}  // namespace
}  // namespace smmforge::test
