#include <bit>

#include "runtime/dropin/psblas/interface.hpp"
#include "tests/support/device_vector.hpp"
#include "tests/support/on_device.hpp"
#include "tests/support/standin.hpp"

namespace smmforge::test {
namespace {

using testing::ElementsAre;

#define HLG(function) symbol_in<decltype(function)>(built("lib/libsmmforge_psblas.so"), #function)

// Rows {(1,1), (1,3)}, {} and {(3,2), (3,3), (3,4)}, in hacks of 2.
struct ConformancePsblas : OnDevice {
  void TearDown() override { HLG(freeHllDevice)(matrix); }

  void* matrix = nullptr;
  std::array<int, 3> irn{2, 0, 3};
  std::array<int, 3> offsets{0, 4, 10};
  std::array<int, 4> idisp{0, 2, 2, 5};
  std::array<int, 5> ja{1, 3, 2, 3, 4};
};

TEST_F(ConformancePsblas, SizesAComplexMatrixThatWasAnnouncedAsDouble) {
  using Z = std::complex<double>;
  using C = psblas::DoubleComplex;
  std::array<Z, 5> val{Z(0, 1), 2, 3, 4, Z(5, 5)};
  ASSERT_EQ(HLG(FallocHllDevice)(&matrix, 2, 3, 5, 10, 2, 1), 0);
  ASSERT_EQ(
      HLG(psiCopyCooToHlgDoubleComplex)(3, 4, 5, 2, 2, 10, irn.data(), offsets.data(), idisp.data(),
                                        ja.data(), reinterpret_cast<C*>(val.data()), matrix),
      0);
  const DeviceVector<Z> x(*device, {1, 1, 1, 1});
  const DeviceVector<Z> y(*device, {1, 1, 1});
  psblas::MultiVector x_handle{1, 4, 4, x.get()};
  psblas::MultiVector y_handle{1, 3, 3, y.get()};
  ASSERT_EQ(
      HLG(spmvHllDeviceDoubleComplex)(matrix, std::bit_cast<C>(Z(0, 1)), &x_handle, 2, &y_handle),
      0);
  EXPECT_THAT(y.read(), ElementsAre(Z(1, 2), Z(2), Z(-3, 12)));
  EXPECT_EQ(HLG(spmvHllDeviceDouble)(matrix, 1, &x_handle, 0, &y_handle), 2);
  EXPECT_EQ(HLG(spmvHllDeviceDoubleComplex)(matrix, 1, &y_handle, 0, &x_handle), 2);
}

TEST_F(ConformancePsblas, MultipliesEveryColumnAndLeavesTheGapsAlone) {
  std::array<double, 5> val{1, 2, 3, 4, 5};
  ASSERT_EQ(HLG(FallocHllDevice)(&matrix, 2, 3, 5, 10, 2, 1), 0);
  ASSERT_EQ(HLG(psiCopyCooToHlgDouble)(3, 4, 5, 2, 2, 10, irn.data(), offsets.data(), idisp.data(),
                                       ja.data(), val.data(), matrix),
            0);
  const DeviceVector<double> x(*device, {1, 1, 1, 1, NAN, 1, 0, 0, 2, NAN});
  const DeviceVector<double> y(*device, {1, 1, 1, -7, 2, 2, 2, -7});
  psblas::MultiVector x_handle{2, 4, 5, x.get()};
  psblas::MultiVector y_handle{2, 3, 4, y.get()};
  ASSERT_EQ(HLG(spmvHllDeviceDouble)(matrix, 2, &x_handle, 1, &y_handle), 0);
  EXPECT_THAT(y.read(), ElementsAre(7, 1, 25, -7, 4, 2, 22, -7));
}

TEST_F(ConformancePsblas, RefusesRowsThatLeaveTheirArrays) {
  std::array<double, 10> val{};
  std::array<int, 10> slots{};
  const auto copy = [&] {
    return HLG(psiCopyCooToHlgDouble)(3, 4, 5, 2, 2, 10, irn.data(), offsets.data(), idisp.data(),
                                      ja.data(), val.data(), matrix);
  };
  ASSERT_EQ(HLG(FallocHllDevice)(&matrix, 2, 3, 5, 10, 2, 1), 0);
  ja[4] = 0;
  EXPECT_EQ(copy(), 2);
  ja[4] = 4;
  for (const int length : {-1, 2, 4}) {
    irn[2] = length;
    EXPECT_EQ(copy(), 2) << length;
  }
  slots.fill(1);
  EXPECT_EQ(HLG(writeHllDeviceDouble)(matrix, val.data(), slots.data(), offsets.data(), irn.data(),
                                      nullptr),
            2);
}

TEST_F(ConformancePsblas, ReadsBackWhatWasWritten) {
  std::array<float, 10> val{1, 0, 2, 0, 3, 0, 4, 0, 5, 0};
  std::array<int, 10> slots{1, 1, 3, 1, 2, 1, 3, 1, 4, 1};
  std::array<int, 3> idiag{};
  ASSERT_EQ(HLG(FallocHllDevice)(&matrix, 2, 3, 5, 10, 1, 1), 0);
  ASSERT_EQ(HLG(writeHllDeviceFloat)(matrix, val.data(), slots.data(), offsets.data(), irn.data(),
                                     idiag.data()),
            0);
  const auto written = std::tuple(std::exchange(val, {}), std::exchange(slots, {}),
                                  std::exchange(offsets, {}), std::exchange(irn, {}));
  ASSERT_EQ(HLG(readHllDeviceFloat)(matrix, val.data(), slots.data(), offsets.data(), irn.data(),
                                    idiag.data()),
            0);
  EXPECT_EQ(std::tie(val, slots, offsets, irn), written);
  EXPECT_THAT(idiag, ElementsAre(1, 0, 2));
  std::array<int, 7> p{};
  ASSERT_EQ(HLG(getHllDeviceParams)(matrix, p.data(), &p[1], &p[2], &p[3], &p[4], &p[5], &p[6]), 0);
  EXPECT_THAT(p, ElementsAre(2, 3, 5, 10, 2, 1, 2));
}

TEST_F(ConformancePsblas, TakesAMatrixWithNoRows) {
  ASSERT_EQ(HLG(FallocHllDevice)(&matrix, 32, 0, 0, 0, 2, 1), 0);
  EXPECT_EQ(HLG(psiCopyCooToHlgDouble)(0, 0, 0, 32, 0, 0, nullptr, offsets.data(), idisp.data(),
                                       nullptr, nullptr, matrix),
            0);
}

using StandInPsblas = ConformancePsblas;

TEST_F(StandInPsblas, ReportsAFailedTransferAndAFullDevice) {
  std::array<double, 5> val{};
  const auto copy = [&] {
    return HLG(psiCopyCooToHlgDouble)(3, 4, 5, 2, 2, 10, irn.data(), offsets.data(), idisp.data(),
                                      ja.data(), val.data(), matrix);
  };
  ASSERT_EQ(HLG(FallocHllDevice)(&matrix, 2, 3, 5, 10, 2, 1), 0);
  STANDIN(standin_fail_next)("cuMemcpyHtoDAsync", CUDA_ERROR_UNKNOWN);
  EXPECT_EQ(copy(), 2);
  STANDIN(standin_fail_next)("cuMemAllocFromPoolAsync", CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(copy(), 3);
  EXPECT_EQ(copy(), 0);
}

}  // namespace
}  // namespace smmforge::test
