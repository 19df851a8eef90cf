#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "generator/user/family.hpp"
#include "runtime/backends/cuda/versions.hpp"
#include "runtime/backends/device.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"

namespace smmforge::cli {
namespace {

bool has_usable_gpu() {
  try {
    if (count_gpus() == 0) return false;
  } catch (const Failure&) {
    return false;
  }
  try {
    check_first_gpu();
    return true;
  } catch (const Failure& failure) {
    warn_once("nvrtc", text("not using the GPU: {}", failure.what()));
    return false;
  }
}

// As after `-o F >F`. Writing F would destroy what the stream reads, or what it has been given.
void check_is_no_standard_stream(std::string_view what, const std::filesystem::path& file) {
  constexpr std::array kStreams{"input", "output", "error"};
  if (is_stream(file)) return;
  std::error_code ignored;
  for (size_t descriptor = 0; descriptor < kStreams.size(); ++descriptor) {
    if (std::filesystem::equivalent(file, text("/proc/self/fd/{}", descriptor), ignored)) {
      refuse("the {} {} would overwrite the standard {}, which is the same file", what,
             file.string(), kStreams.at(descriptor));
    }
  }
}

}  // namespace

void check_first_gpu() {
  check_versions();
  if (count_gpus() > 0) Nvrtc::get().target_for(describe_gpu(0).arch);
}

Settings Common::settings() const {
  Settings settings = Settings::from_environment();
  if (const auto index = index_of(backend, kBackendNames)) {
    settings.backend = static_cast<BackendKind>(*index);
  }
  if (!settings.backend)
    settings.backend = has_usable_gpu() ? BackendKind::kCuda : BackendKind::kCpu;
  if (threads > 0) settings.threads = threads;
  return settings;
}

CaseOptions Common::case_options(const Settings& settings) const {
  CaseOptions options;
  options.patterns = patterns;
  options.first = first;
  options.width = width;
  options.cpu_order = order == "cpu";
  if (settings.deterministic && settings.backend != BackendKind::kCpu)
    options.sum = smm::Sum::kOrdered;
  if (const auto index = index_of(type, kTypeNames)) options.type = static_cast<Type>(*index);
  if (!b_layout.empty()) options.b_transposed = same_word(b_layout, "transposed");
  return options;
}

void Common::check_output_spares(const std::filesystem::path& file, std::string_view what) const {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (output.empty() || output == "-" || file.empty() || fs::is_other(output, ignored)) return;
  const auto resolved = [&](const fs::path& path) {
    const fs::path real = fs::weakly_canonical(fs::absolute(path), ignored);
    return real.empty() ? path : real;
  };
  if (fs::equivalent(output, file, ignored) || resolved(output) == resolved(file))
    refuse("the output {} would overwrite the {} {}", output, what, file.string());
}

void Common::check_output() const {
  check_is_no_standard_stream("database", db);
  if (output.empty()) return;
  check_is_no_standard_stream("output", output);
  check_output_spares(db, "database");
  for (const std::string& argument : inputs) {
    for (const auto& file : files_named(argument)) check_output_spares(file, "input");
    // The program of `run` may be given a file as --flag=FILE.
    if (const size_t equals = argument.find('='); equals != std::string::npos)
      check_output_spares(argument.substr(equals + 1), "input");
  }
  // Only the first rank of `run` writes the report, and other nodes need not have its folder.
  if (!is_for_first_rank || PreloadSettings::of_launch().rank.value_or(0) == 0)
    check_writable(output);
}

std::vector<Input> Common::read_inputs() const {
  std::vector<Input> read;
  for (const std::string& argument : inputs) {
    for (const std::string& hint : read.emplace_back(read_input(argument)).hints)
      tell("hint: " + hint);
  }
  return read;
}

std::vector<Case> Common::cases(const CaseOptions& options) const {
  std::vector<Case> all;
  for (const Input& input : read_inputs())
    std::ranges::move(cases_for(input, family, options), std::back_inserter(all));
  if (all.empty()) refuse("the inputs hold no work for this family");
  return all;
}

void check_backend_runs(const std::vector<Case>& cases, BackendKind backend) {
  for (const Case& each : cases) {
    const user::UserFamily* users = user::family_of(each.problem);
    if (users != nullptr && backend == BackendKind::kCpu) user::refuse_cpu(users->source().entry);
  }
}

double seconds_in(const std::string& duration) {
  constexpr std::array<std::string_view, 5> kUnits{"", "s", "m", "h", "d"};
  constexpr std::array kSeconds{1, 1, 60, 3600, 86400};
  const size_t end = std::min(duration.find_first_not_of("0123456789."), duration.size());
  const auto unit = index_of(duration.substr(end), kUnits);
  const double seconds =
      unit ? parse_number<double>(duration.substr(0, end)).value_or(0) * kSeconds.at(*unit) : 0;
  if (seconds <= 0 || seconds > 1e9)
    refuse("'{}' is not a time such as 90s, 10m, 2h or 30d", duration);
  return seconds;
}

std::optional<int> arch_in(std::string_view name) {
  const auto arch = parse_number<int>(same_word(name.substr(0, 3), "sm_") ? name.substr(3) : name);
  return arch >= 60 && arch <= 200 ? arch : std::nullopt;
}

}  // namespace smmforge::cli
