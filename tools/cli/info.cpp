#include <unistd.h>

#include "runtime/backends/cuda/versions.hpp"
#include "runtime/backends/device.hpp"
#include "runtime/core/jit/build.hpp"
#include "runtime/core/params/catalogue.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/run_preload.hpp"

namespace smmforge::cli {
namespace {

// Each section is a line of text and a JSON value. One that fails becomes a problem.
class Report {
 public:
  template <class Describe>
  void section(const std::string& name, const Describe& describe) {
    std::string line = "none";
    check([&] { line = describe(json_[name]); });
    lines_.push_back(text("{:<11} {}", name, line));
  }

  template <class Check>
  void check(const Check& body) {
    try {
      body();
    } catch (const Failure& failure) {
      if (std::ranges::count(problems_, std::string(failure.what())) == 0)
        problems_.emplace_back(failure.what());
    }
  }

  void print(bool as_json) {
    json_["problems"] = problems_;
    if (as_json) return print_json(json_);
    for (const std::string& line : lines_) print_line(line);
    for (const std::string& problem : problems_) print_line(text("{:<11} {}", "problem", problem));
  }

 private:
  Json json_;
  std::vector<std::string> lines_;
  std::vector<std::string> problems_;
};

std::string describe_cuda(Json& json) {
  const std::string version = spelt_version(cuda().version);
  json = {{"driver", version}, {"gpus", Json::array()}};
  std::string line = "driver for CUDA " + version;
  for (int ordinal = 0; ordinal < count_gpus(); ++ordinal) {
    const DeviceInfo gpu = describe_gpu(ordinal);
    json["gpus"].push_back(
        {{"name", gpu.name}, {"arch", gpu.arch}, {"multiprocessors", gpu.multiprocessors}});
    line += text("\n{:<11} {}, sm_{}, {} multiprocessors", text("gpu {}", ordinal), gpu.name,
                 gpu.arch, gpu.multiprocessors);
  }
  return line;
}

std::string describe_nvrtc(Json& json) {
  const Nvrtc& nvrtc = Nvrtc::get();
  json = {{"version", nvrtc.version()}, {"path", nvrtc.path()}, {"archs", nvrtc.archs()}};
  return text("{} at {}, for sm_{} to sm_{}", nvrtc.version(), nvrtc.path(), nvrtc.archs().front(),
              nvrtc.archs().back());
}

std::string describe_cache(const std::filesystem::path& directory, Json& json) {
  constexpr const char* kRemedy = "set SMMFORGE_CACHE_DIR to a writable folder";
  if (directory.empty()) fail(Code::kUnavailable, "no kernel cache, as HOME is unset; {}", kRemedy);
  std::error_code error;
  std::filesystem::path existing = std::filesystem::absolute(directory);
  while (!std::filesystem::exists(existing, error)) existing = existing.parent_path();
  if (!std::filesystem::is_directory(existing, error) || access(existing.c_str(), W_OK) != 0) {
    fail(Code::kUnavailable, "cannot write the kernel cache {}; {}", directory.string(), kRemedy);
  }
  const size_t kernels = DiskCache({.cache_dir = directory}).entries().size();
  json = {{"path", directory.string()}, {"kernels", kernels}};
  return text("{}, {} kernels", directory.string(), kernels);
}

}  // namespace

int run_info(const Common& common) {
  const Settings settings = common.settings();
  Report report;
  report.section("version", [](Json& json) { return json = smmforge_version(); });
  report.section("backend", [&](Json& json) {
    return json = std::string(kBackendNames.at(static_cast<int>(*settings.backend)));
  });
  report.section("cpu", [&](Json& json) {
    const std::string name = host_cpu(settings.isa).name;
    json = {{"name", name}, {"threads", settings.threads}};
    return text("{}, {} threads", name, settings.threads);
  });
  report.section("cuda", describe_cuda);
  report.section("nvrtc", describe_nvrtc);
  report.check(check_first_gpu);
  const Catalogue catalogue(Settings{.cache_dir = settings.cache_dir,
                                     .params = settings.params,
                                     .shipped_params = settings.shipped_params});
  for (const Catalogue::File& file : catalogue.files()) {
    report.section("params", [&](Json& json) {
      if (!file.fault.empty()) refuse("{}; mend it, or take it out of SMMFORGE_PARAMS", file.fault);
      json.push_back({{"file", file.name},
                      {"records", file.records},
                      {"models", file.models},
                      {"stale", file.stale}});
      return text(
          "{}, {} records{}{}", file.name, file.records,
          file.models > 0 ? text(", {} of them models", file.models) : "",
          file.stale > 0 ? text(", {} stale (measured with other source)", file.stale) : "");
    });
  }
  report.section("cache", [&](Json& json) { return describe_cache(settings.cache_dir, json); });
  for (const std::string& program : common.inputs) {
    Json facts;
    std::string lines = describe_program(program, facts);
    report.section("program", [&](Json& json) {
      json = facts;
      return lines;
    });
  }
  report.print(common.json);
  return 0;
}

}  // namespace smmforge::cli
