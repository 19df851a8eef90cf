#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/backends/device.hpp"
#include "runtime/jit/nvrtc.hpp"
#include "tools/cli/commands.hpp"

namespace smmforge::cli {
namespace {

bool has_usable_gpu() {
  try {
    if (count_gpus() == 0) return false;
  } catch (const Failure&) {
    return false;
  }
  try {
    Nvrtc::get();
    return true;
  } catch (const Failure& failure) {
    warn_once("nvrtc", text("not using the GPU: {}", failure.what()));
    return false;
  }
}

}  // namespace

Settings Common::settings() const {
  Settings settings = Settings::from_environment();
  if (const auto index = index_of(backend, kBackendNames)) {
    settings.backend = static_cast<BackendKind>(*index);
  }
  if (!settings.backend)
    settings.backend = has_usable_gpu() ? BackendKind::kCuda : BackendKind::kCpu;
  return settings;
}

CaseOptions Common::case_options() const {
  CaseOptions options;
  if (const auto index = index_of(type, kTypeNames)) options.type = static_cast<Type>(*index);
  if (!b_layout.empty()) options.b_transposed = same_word(b_layout, "transposed");
  return options;
}

}  // namespace smmforge::cli
