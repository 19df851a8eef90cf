#include "generator/core/error.hpp"
#include "generator/core/sources.hpp"
#include "runtime/core/jit/nvrtc.hpp"
#include "runtime/core/jit/user_source.hpp"
#include "runtime/core/params/catalogue.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/output.hpp"

namespace smmforge::cli {
namespace {

std::string compiled(const std::string& source, Target target) {
  const Nvrtc& nvrtc = Nvrtc::get();
  nvrtc.check_arch(target.arch);
  std::string image = nvrtc.compile(source, target);
  if (target.ptx) image.pop_back();
  return image;
}

}  // namespace

int run_emit(const Common& common, const std::string& arch, const std::string& form) {
  Settings settings = Settings::from_environment();
  settings.backend = BackendKind::kCuda;
  for (const auto& path : settings.params) {
    for (const auto& file : files_at(path, ".json")) common.check_output_spares(file, "parameters");
  }
  const std::vector<Case> cases = common.cases(common.case_options(settings));
  const Problem problem = cases.front().problem;
  if (!arch_in(arch)) refuse("'{}' is not an architecture such as sm_90", arch);
  const DeviceInfo device = gpu_of_arch(*arch_in(arch));
  Variant variant = Catalogue(settings).choose(problem, CallSize::kLong, device).variant;
  variant.config = adapted_config(common.params, variant, device);

  if (user::family_of(problem) != nullptr) {
    if (form != "cubin") refuse("a user's kernel can only be written with --as cubin");
    write_output(common.output, user::cubin_of(variant, device.arch, settings));
    return 0;
  }
  const std::string source = problem.family->program(variant).source;
  const std::string bytes =
      form == "cuda"
          ? text(
                "// {} for sm_{}\n// {}\n// Compile with: nvcc -std=c++20 -arch=sm_{} -cubin\n\n{}",
                describe(problem), device.arch, spell_config(variant, device), device.arch,
                self_contained(source))
          : compiled(source, {device.arch, form == "ptx"});
  write_output(common.output, bytes);
  return 0;
}

}  // namespace smmforge::cli
