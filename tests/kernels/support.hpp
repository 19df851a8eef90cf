// Small kernels for the tests of users' own kernels.
#pragma once

#include <numeric>

#include "smmforge_kernel.hpp"
#include "tests/support/device_vector.hpp"
#include "tests/support/on_device.hpp"

namespace smmforge::test {

inline Kernel::Description blur_description() {
  return {.file = SMMFORGE_SOURCE_DIR "/examples/blur.cu",
          .name = "blur",
          .sizes = {"WIDTH"},
          .tunables = {{"THREADS", {32, 16, 64}}, {"TILE", {1, 2}}},
          .legal = [](const auto& p) { return p["THREADS"] * p["TILE"] <= 64; },
          .launch =
              [](const auto& p) {
                const int64_t each = p["THREADS"] * p["TILE"];
                return Kernel::Geometry{(p["WIDTH"] + each - 1) / each, p["THREADS"]};
              }};
}

// Describes a kernel named k that runs as one warp.
inline Kernel::Description one_warp(const std::string& source) {
  return {.source = source, .name = "k", .launch = [](const auto& /*p*/) {
            return Kernel::Geometry{1, 32};
          }};
}

template <class T>
std::vector<T> counting(size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{1});
  return values;
}

// A CUDA kernel cannot run on the CPU back end.
class OnGpu : public OnDevice {
 protected:
  void SetUp() override {
    if (place() == Place::kCpu) GTEST_SKIP() << "it needs the shim or a GPU";
    OnDevice::SetUp();
  }
};

}  // namespace smmforge::test
