// The settings say how a context behaves. No other part of the runtime reads the environment.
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
  std::filesystem::path cache_dir = {};  // If it is empty, there is no disk cache.
  int cache_megabytes = 1024;
  std::filesystem::path capture_dir = {};  // If it is empty, nothing is captured.
  std::vector<std::filesystem::path> params = {};
  bool shipped_params = true;
  std::vector<Variant> pinned = {};  // These override every other choice of parameters.

  // Returns true if a call waits for the best kernel instead of using a slower one meanwhile.
  bool waits_for_kernels() const { return jit == Jit::kSync || deterministic; }

  // Refuses a variable with a value that it does not know.
  static Settings from_environment();
};

inline constexpr int kMostThreads = 1024;

// The values are in order, from taking no call to taking every call.
enum class Take { kNone, kBest, kAll };

// The kinds of routine that SMMFORGE_TAKE can list.
enum class Subject { kProducts, kSolvers, kGrids, kWaves, kDense };
inline constexpr std::array<std::string_view, 5> kSubjectNames{"products", "solvers", "grids",
                                                               "waves", "dense"};

// The preload for CP2K and `smmforge run` share these settings.
struct PreloadSettings {
  Take take = Take::kBest;
  unsigned subjects = ~0U;  // It has a bit for each Subject that may be taken.
  bool loose_filter = false;
  bool verify = false;
  int pool = 1 << 20;                  // the most ranks that pool their work on one GPU
  std::string journal = {};            // the address of the journal that `smmforge run` reads
  std::string preloads = {};           // LD_PRELOAD
  std::optional<int> rank = {};        // as an MPI launcher has told this process
  std::optional<int> local_rank = {};  // its rank within its node

  static PreloadSettings from_environment();
  // Reads only the last four members, which say how the process was started and cannot be wrong.
  static PreloadSettings of_launch();

  bool allows(Subject subject) const { return (subjects >> static_cast<int>(subject) & 1) != 0; }

  // Spells the first five members as the variables that set them.
  std::string spelt() const;
};

// `smmforge run` and `smmforge info` set these for the preload.
inline constexpr const char* kJournalVariable = "SMMFORGE_RUN_JOURNAL";
inline constexpr const char* kProbeVariable = "SMMFORGE_RUN_PROBE";

// Returns true if `smmforge info` has started this process only to look at it.
bool is_probed();

// Lists smmforge's variables that are set, as NAME=value, apart from the two above.
std::vector<std::string> variables_in_effect();

// Lists the files in which to look for a library of the CUDA toolkit, in order. `majors` are the
// versions that may follow ".so.". If the variable is set, it names the only file.
std::vector<std::string> toolkit_library_files(const char* variable_name,
                                               const std::string& library,
                                               std::initializer_list<int> majors);

// Returns true if NVIDIA's own variables let cuBLAS replace the arithmetic of this precision with
// TF32 or with an emulation.
bool cublas_is_told_to_approximate(bool double_precision);

}  // namespace smmforge
