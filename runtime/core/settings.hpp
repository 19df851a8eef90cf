// How a context behaves. This is the one place that reads the environment.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "generator/core/family.hpp"

namespace smmforge {

enum class BackendKind { kCpu, kCuda };
inline constexpr std::array<std::string_view, 2> kBackendNames{"cpu", "cuda"};

enum class Jit { kAsync, kSync, kOff };

struct Settings {
  std::optional<BackendKind> backend = {};
  Jit jit = Jit::kAsync;
  bool overlap = true;
  bool deterministic = false;
  bool check = false;
  bool stats = false;
  bool dbcsr_thread_safe = true;
  bool dbcsr_marks_untuned = false;
  int threads = 1;
  Isa isa = Isa::kAvx512;
  std::filesystem::path cache_dir = {};  // empty for no disk cache
  int cache_megabytes = 1024;
  std::filesystem::path capture_dir = {};  // empty for no capture
  std::vector<std::filesystem::path> params = {};
  bool shipped_params = true;
  std::vector<Variant> pinned = {};  // these override every other choice of parameters

  // Refuses a variable with a value that it does not know.
  static Settings from_environment();
};

inline constexpr int kMostThreads = 1024;

// Where to look for NVRTC, in order.
std::vector<std::string> nvrtc_candidates();

}  // namespace smmforge
