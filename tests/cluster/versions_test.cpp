// GPUs, drivers and NVRTCs of different ages.
#include "tests/support/helpers.hpp"

namespace smmforge::test {
namespace {

using testing::HasSubstr;

Outcome rank_on(int arch, int driver, int nvrtc) {
  return run("STANDIN_ARCHS=" + std::to_string(arch) + " STANDIN_DRIVER=" + std::to_string(driver) +
             " STANDIN_NVRTC_VERSION=" + std::to_string(nvrtc) +
             " SMMFORGE_JIT=sync smmforge-rank");
}

TEST(StandInVersions, WorkWhereCudaAllowsIt) {
  for (const auto& [arch, driver, nvrtc] :
       {std::array{120, 13000, 12040},  // a GPU newer than NVRTC
        {103, 13000, 13000},            // one that it does not list
        {90, 12020, 12090},             // a somewhat older driver
        {70, 12000, 12000}}) {
    const Outcome outcome = rank_on(arch, driver, nvrtc);
    EXPECT_EQ(outcome.out + outcome.err, "right, compiled 1\n") << "sm_" << arch;
  }
}

TEST(StandInVersions, GiveAGpuNoCodeForATegra) {
  const Outcome outcome =
      run("STANDIN_ARCHS=103 STANDIN_NVRTC_VERSION=12080 smmforge-rank && smmforge cache list");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("for sm_100"), Not(HasSubstr("sm_101")))) << outcome.err;
}

TEST(StandInVersions, OtherwiseNameBothAndTheRemedy) {
  EXPECT_THAT(rank_on(90, 12040, 13000).err,
              AllOf(HasSubstr("CUDA 12.4"), HasSubstr("NVRTC 13.0"),
                    HasSubstr("update the driver, or set SMMFORGE_NVRTC")));
  EXPECT_THAT(rank_on(120, 12080, 12090).err, AllOf(HasSubstr("CUDA 12.8"), HasSubstr("NVRTC 12.9"),
                                                    HasSubstr("update the driver")));
  EXPECT_THAT(rank_on(70, 13000, 13000).err,
              AllOf(HasSubstr("NVRTC 13.0"), HasSubstr("GPU is sm_70"),
                    HasSubstr("libnvrtc.so of CUDA 12")));
  EXPECT_THAT(rank_on(80, 11080, 12000).err,
              AllOf(HasSubstr("CUDA 11.8"), HasSubstr("needs 12.0"), HasSubstr("update it")));
}

TEST(StandInVersions, TheCommandSaysWhyItUsesTheCpu) {
  const Outcome outcome = run("SMMFORGE_BACKEND= STANDIN_DRIVER=12040 smmforge info");
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("backend +cpu.*problem +the driver is for CUDA 12.4"));
}

TEST(StandInVersions, NvrtcIsFoundUnderCudaHomeAndPickedToSuitTheDriver) {
  const Outcome outcome = run(
      "mkdir lib && for v in 12 13; do cp $SMMFORGE_NVRTC lib/libnvrtc.so.$v; done && "
      "export SMMFORGE_NVRTC= CUDA_HOME=$PWD STANDIN_DRIVER=12040 && smmforge info | grep ^nvrtc");
  EXPECT_THAT(outcome.out, testing::ContainsRegex("nvrtc +12\\.[0-9] at .*libnvrtc.so.12"));
}

TEST(Versions, NoDriverIsAnErrorWithARemedy) {
  if (run("smmforge info").out.find("driver for CUDA") != std::string::npos)
    GTEST_SKIP() << "this machine has a driver";
  const Outcome outcome = run("SMMFORGE_BACKEND=cuda smmforge-rank");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("no CUDA driver"), HasSubstr("use the CPU back end")));
}

}  // namespace
}  // namespace smmforge::test
