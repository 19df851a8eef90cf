// What a kernel family needs to know about a device. It can be made without having the device.
#pragma once

#include <array>
#include <optional>
#include <string>

namespace smmforge {

// The vector instructions that CPU code is built for, in rising order.
enum class Isa { kPortable, kAvx2, kAvx512 };
inline constexpr std::array<std::string_view, 3> kCpuNames{"CPU-portable", "CPU-AVX2",
                                                           "CPU-AVX512"};

struct DeviceInfo {
  std::string name;
  int arch = 0;  // 90 for sm_90; 0 for a CPU
  int multiprocessors = 1;
  int shared_bytes = 0;  // the most that one thread block may have
  Isa isa = Isa::kPortable;

  bool is_cpu() const { return arch == 0; }

  // That a multiprocessor holds. GPUs without fast FP64 may have as few as 32.
  int most_warps() const { return has_fast_tensor_fp64() ? 64 : 32; }

  // Other GPUs from sm_80 on have the FP64 mma instructions too, but no faster than plain FMA.
  bool has_fast_tensor_fp64() const { return arch == 80 || arch == 90 || arch == 100; }
};

// A typical GPU of the given architecture.
DeviceInfo gpu_of_arch(int arch);

// For a model's name, such as "H100".
std::optional<int> arch_of_model(std::string_view model);

// This machine's processor, with instructions up to `limit`.
DeviceInfo host_cpu(Isa limit = Isa::kAvx512);

}  // namespace smmforge
