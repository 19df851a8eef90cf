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

enum class Take { kBest, kAll, kNone };

// Of the preload for CP2K, and of `smmforge run`.
struct PreloadSettings {
  Take take = Take::kBest;
  bool loose_filter = false;
  bool verify = false;
  int pool = 1 << 20;                  // the most ranks that pool their work on one GPU
  std::filesystem::path log = {};      // where `smmforge run` hears from the preload
  std::string preloads = {};           // LD_PRELOAD
  std::optional<int> rank = {};        // as an MPI launcher has told this process
  std::optional<int> local_rank = {};  // the same within its node

  static PreloadSettings from_environment();
};

inline constexpr const char* kRunLogVariable = "SMMFORGE_RUN_LOG";

// Where to look for one of CUDA's libraries, in order. The variable, if it is set, names the file.
std::vector<std::string> cuda_library_candidates(const char* variable_name,
                                                 const std::string& library);

inline std::vector<std::string> nvrtc_candidates() {
  return cuda_library_candidates("SMMFORGE_NVRTC", "libnvrtc");
}

}  // namespace smmforge
