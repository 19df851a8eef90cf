#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "generator/core/words.hpp"
#include "runtime/jit/nvrtc.hpp"
#include "tools/cli/commands.hpp"

namespace smmforge::cli {
namespace {

int arch_in(std::string_view name) {
  const std::string_view digits = same_word(name.substr(0, 3), "sm_") ? name.substr(3) : name;
  const int arch = parse_number<int>(digits).value_or(0);
  if (arch < 60 || arch > 200) refuse("'{}' is not an architecture such as sm_90", name);
  return arch;
}

std::string compiled(const std::string& source, Target target) {
  const Nvrtc& nvrtc = Nvrtc::get();
  if (std::ranges::count(nvrtc.archs(), target.arch) == 0) {
    std::string known;
    for (const int arch : nvrtc.archs()) known += text(" sm_{}", arch);
    refuse("NVRTC {} cannot compile for sm_{}, only for{}", nvrtc.version(), target.arch, known);
  }
  std::string image = nvrtc.compile(source, target);
  if (target.ptx) image.pop_back();
  return image;
}

}  // namespace

int run_emit(const Common& common, const EmitArguments& arguments) {
  const Input input = read_input(arguments.shape);
  const Settings settings = Settings::from_environment();
  CaseOptions options = common.case_options();
  options.ordered = settings.deterministic;
  if (!input.uses.empty()) refuse("'{}' is not a shape such as 23x23x23", arguments.shape);
  const Problem problem = suite_named(common.family).cases(input, options).at(0).problem;
  const DeviceInfo device = gpu_of_arch(arch_in(arguments.arch));
  Variant variant = choose(settings, problem, Volume::kLong, device).variant;
  variant.config = parse_config(common.params, variant, device);

  const std::string source = problem.family->program(variant).source;
  const std::string bytes =
      arguments.form == "cuda"
          ? text(
                "// {} for sm_{}\n// {}\n// Compile with: nvcc -std=c++20 -arch=sm_{} -cubin\n\n{}",
                describe(problem), device.arch, spell_config(variant, device), device.arch,
                self_contained(source))
          : compiled(source, {device.arch, arguments.form == "ptx"});
  if (arguments.output.empty()) {
    std::cout << bytes;
  } else if (!(std::ofstream(arguments.output, std::ios::binary) << bytes << std::flush)) {
    fail(Code::kUnavailable, "cannot write {}: {}", arguments.output, std::strerror(errno));
  }
  return 0;
}

}  // namespace smmforge::cli
