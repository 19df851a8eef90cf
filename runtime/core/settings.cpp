#include "runtime/core/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "generator/cpu/thread_pool.hpp"

namespace smmforge {
namespace {

constexpr std::array<std::string_view, 3> kTakeNames{"none", "best", "all"};
constexpr std::array<std::string_view, 2> kFilterNames{"exact", "loose"};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

template <class Enum>
std::optional<Enum> choice(const char* name, std::span<const std::string_view> words) {
  const std::string value = variable(name);
  if (value.empty()) return std::nullopt;
  const auto index = index_of(value, words);
  if (!index) refuse("{} is '{}', but must be one of: {}", name, value, joined(words, ", "));
  return static_cast<Enum>(*index);
}

bool flag(const char* name, bool otherwise) {
  constexpr std::array<std::string_view, 2> kWords{"0", "1"};
  return choice<bool>(name, kWords).value_or(otherwise);
}

int number(const char* name, int most, int otherwise) {
  const std::string value = variable(name);
  if (value.empty()) return otherwise;
  const int given = parse_number<int>(value).value_or(0);
  if (given < 1 || given > most) refuse("{} is '{}', but must be from 1 to {}", name, value, most);
  return given;
}

std::optional<int> first_count(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto given = parse_number<int>(variable(name)); given >= 0) return given;
  }
  return std::nullopt;
}

// OpenMP's variable lists a number for each level of nesting. A bad value is ignored here,
// because OpenMP reports it.
int usual_threads() {
  const std::string value = variable("OMP_NUM_THREADS");
  std::vector<int64_t> levels;
  for (const std::string_view level : split(value, ",")) {
    const auto words = split(level, " \t\r\n+");
    levels.push_back(words.size() == 1 ? parse_number<int64_t>(words[0]).value_or(0) : 0);
  }
  const bool good = !levels.empty() && std::ranges::min(levels) > 0;
  return static_cast<int>(std::min<int64_t>(good ? levels[0] : usable_cores(), kMostThreads));
}

// A list of subjects takes every call of those, unless it also has the word "best".
void read_take(PreloadSettings& settings) {
  const std::string value = variable("SMMFORGE_TAKE");
  std::optional<int> take;
  unsigned subjects = 0;
  for (const std::string_view word : split(value, ", \t")) {
    const auto subject = index_of(word, kSubjectNames);
    if (subject) {
      subjects |= 1U << *subject;
    } else if (take || !(take = index_of(word, kTakeNames))) {
      refuse("SMMFORGE_TAKE is '{}', but must be one of: {}; or a list of: {}", value,
             joined(kTakeNames, ", "), joined(kSubjectNames, ", "));
    }
  }
  if (subjects != 0) settings.subjects = subjects;
  settings.take = take ? static_cast<Take>(*take) : subjects != 0 ? Take::kAll : Take::kBest;
}

std::string spelt_take(const PreloadSettings& settings) {
  std::string words(kTakeNames.at(static_cast<int>(settings.take)));
  if (settings.subjects == PreloadSettings{}.subjects) return words;
  for (size_t i = 0; i < kSubjectNames.size(); ++i) {
    if (settings.allows(static_cast<Subject>(i))) words += text(",{}", kSubjectNames.at(i));
  }
  return words;
}

std::filesystem::path cache_directory() {
  if (auto dir = variable("SMMFORGE_CACHE_DIR"); !dir.empty()) return dir;
  if (auto dir = variable("XDG_CACHE_HOME"); !dir.empty()) return dir + "/smmforge";
  if (auto dir = variable("HOME"); !dir.empty()) return dir + "/.cache/smmforge";
  return {};
}

}  // namespace

Settings Settings::from_environment() {
  constexpr std::array<std::string_view, 3> kJitNames{"async", "sync", "off"};
  constexpr std::array<std::string_view, 3> kIsaNames{"portable", "avx2", "avx512"};
  Settings settings;
  settings.backend = choice<BackendKind>("SMMFORGE_BACKEND", kBackendNames);
  settings.jit = choice<Jit>("SMMFORGE_JIT", kJitNames).value_or(Jit::kAsync);
  settings.overlap = flag("SMMFORGE_OVERLAP", true);
  settings.deterministic = flag("SMMFORGE_DETERMINISTIC", false);
  settings.check = flag("SMMFORGE_CHECK", false);
  settings.stats = flag("SMMFORGE_STATS", false);
  settings.dbcsr_thread_safe = flag("SMMFORGE_DBCSR_THREAD_SAFE", true);
  settings.dbcsr_marks_untuned = flag("SMMFORGE_DBCSR_MARK_UNTUNED", false);
  settings.capture_dir = variable("SMMFORGE_CAPTURE");
  const std::string params = variable("SMMFORGE_PARAMS");
  for (const std::string_view path : split(params, ":")) settings.params.emplace_back(path);
  settings.shipped_params = flag("SMMFORGE_SHIPPED_PARAMS", true);
  settings.threads = number("SMMFORGE_THREADS", kMostThreads, usual_threads());
  settings.isa = choice<Isa>("SMMFORGE_CPU_ISA", kIsaNames).value_or(Isa::kAvx512);
  settings.cache_dir = cache_directory();
  settings.cache_megabytes = number("SMMFORGE_CACHE_MB", 1 << 30, settings.cache_megabytes);
  return settings;
}

PreloadSettings PreloadSettings::from_environment() {
  PreloadSettings settings = of_launch();
  read_take(settings);
  settings.loose_filter = choice<bool>("SMMFORGE_FILTER", kFilterNames).value_or(false);
  settings.verify = flag("SMMFORGE_VERIFY", false);
  settings.pool = number("SMMFORGE_POOL", settings.pool, settings.pool);
  return settings;
}

PreloadSettings PreloadSettings::of_launch() {
  PreloadSettings settings;
  settings.journal = variable(kJournalVariable);
  settings.preloads = variable("LD_PRELOAD");
  // Slurm's come last, since an mpiexec within a job inherits them.
  settings.rank =
      first_count({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID", "SLURM_PROCID"});
  settings.local_rank = first_count(
      {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID"});
  return settings;
}

std::string PreloadSettings::spelt() const {
  return text("SMMFORGE_TAKE={} SMMFORGE_FILTER={} SMMFORGE_VERIFY={:d}{}", spelt_take(*this),
              kFilterNames.at(loose_filter ? 1 : 0), verify,
              pool == PreloadSettings{}.pool ? "" : text(" SMMFORGE_POOL={}", pool));
}

bool is_probed() { return !variable(kProbeVariable).empty(); }

std::vector<std::string> variables_in_effect() {
  std::vector<std::string> found;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view entry = *each;
    if (entry.starts_with("SMMFORGE_") && !entry.starts_with("SMMFORGE_RUN_"))
      found.emplace_back(entry);
  }
  std::ranges::sort(found);
  return found;
}

std::vector<std::string> toolkit_library_files(const char* variable_name,
                                               const std::string& library,
                                               std::initializer_list<int> majors) {
  if (auto file = variable(variable_name); !file.empty()) return {file};
  std::vector<std::string> folders{""};
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (auto root = variable(name); !root.empty())
      folders.insert(folders.end(), {root + "/lib64/", root + "/lib/"});
  }
  if (const std::string built = SMMFORGE_BUILD_NVRTC_DIR; built.starts_with('/'))
    folders.push_back(built + "/");
  folders.emplace_back("/usr/local/cuda/lib64/");
  std::vector<std::string> files;
  for (const std::string& folder : folders) {
    for (const int version : majors) files.push_back(text("{}{}.so.{}", folder, library, version));
  }
  return files;
}

bool cublas_is_told_to_approximate(bool double_precision) {
  const auto is_on = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && value != std::string_view("0");
  };
  return double_precision
             ? is_on("CUBLAS_EMULATE_DOUBLE_PRECISION")
             : is_on("CUBLAS_EMULATE_SINGLE_PRECISION") || is_on("NVIDIA_TF32_OVERRIDE");
}

}  // namespace smmforge
