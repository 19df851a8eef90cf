#include "generator/core/device_info.hpp"

#include <algorithm>
#include <array>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"

namespace smmforge {

DeviceInfo gpu_of_arch(int arch) {
  constexpr int kKiB = 1024;
  switch (arch) {
    case 70:
      return {"V100", arch, 80, 96 * kKiB};
    case 75:
      return {"T4", arch, 40, 64 * kKiB};
    case 80:
      return {"A100", arch, 108, 163 * kKiB};
    case 87:
      return {"Orin", arch, 16, 163 * kKiB};
    case 90:
      return {"H100", arch, 132, 227 * kKiB};
    case 100:
      return {"B200", arch, 148, 227 * kKiB};
    case 101:
    case 110:
      return {"Thor", arch, 20, 227 * kKiB};
    case 103:
      return {"B300", arch, 148, 227 * kKiB};
    default:
      return {text("sm_{}", arch), arch, 80, (arch < 80 ? 48 : 99) * kKiB};
  }
}

std::optional<int> arch_of_model(std::string_view model) {
  constexpr std::array<std::pair<int, std::string_view>, 8> kModels{{{70, "V100"},
                                                                     {75, "T4"},
                                                                     {80, "A100 A30"},
                                                                     {86, "A10 A40"},
                                                                     {89, "L4 L40 L40S"},
                                                                     {90, "H100 H200 GH200"},
                                                                     {100, "B200 GB200"},
                                                                     {103, "B300 GB300"}}};
  for (const auto& [arch, names] : kModels) {
    if (index_of(model, split(names))) return arch;
  }
  return std::nullopt;
}

DeviceInfo host_cpu(Isa limit) {
  Isa isa = Isa::kPortable;
#ifdef SMMFORGE_AVX
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) isa = Isa::kAvx2;
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl")) isa = Isa::kAvx512;
#endif
  isa = std::min(isa, limit);
  return {.name = std::string(kCpuNames.at(static_cast<int>(isa))), .isa = isa};
}

}  // namespace smmforge
