#include "runtime/ops/user/kernel.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "runtime/core/cache/disk_cache.hpp"
#include "runtime/core/cache/files.hpp"
#include "runtime/core/capture/kernel_capture.hpp"
#include "runtime/core/capture/stats.hpp"
#include "runtime/core/jit/user_source.hpp"
#include "runtime/core/params/record.hpp"

namespace smmforge::ops {
namespace {

constexpr size_t kMostCapturedProblems = 64;

user::UserFamily& lasting_family(user::Description description) {
  if (!(description.tolerance >= 0 && std::isfinite(description.tolerance)))
    refuse("the tolerance is {}, but must be 0 or positive", description.tolerance);
  if (!description.last_records.empty())
    parse_records(description.last_records, "the records of " + description.source->entry);
  struct All {
    std::mutex mutex;
    std::deque<user::UserFamily> families;
  };
  static auto& all = *new All;
  const std::lock_guard lock(all.mutex);
  return all.families.emplace_back(std::move(description));
}

// A later run replaces the file, so a folder never holds two versions of one kernel's problem.
std::string capture_name(const Problem& problem) {
  std::string name = user::family_of(problem)->source().entry.substr(0, 60);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return text("{}-{:.12}.capture", name, digest(describe(problem)));
}

}  // namespace

UserKernel::UserKernel(user::Description description)
    : family_(lasting_family(std::move(description))) {
  DiskCache(Settings::from_environment()).note_source(family_.name(), template_hash(family_));
}

ParameterSource UserKernel::launch(const Context& context, const Problem& problem,
                                   user::Arguments arguments, Stream stream) const {
  if (!context.on_gpu()) user::refuse_cpu(family_.source().entry);
  if (context.capture) capture_if_new(context, problem, arguments, stream);
  const ParameterSource source = context.backend->erased_launch(problem, &arguments, stream);
  if (context.stats) context.stats->add(problem, source, 0);
  return source;
}

std::string UserKernel::capture(const Context& context, const Problem& problem,
                                user::Arguments arguments, Stream stream) const {
  Backend& backend = *context.backend;
  const DeviceInfo device = backend.device(stream);
  const Variant by_default{problem, family_.heuristic(problem, CallSize::kLong, device)};
  if (const char* fault = family_.geometry(by_default).fault())
    refuse("the default configuration of {} cannot be launched: {}", describe(problem), fault);
  const user::Signature signature = user::signature_of(by_default, device.arch, context.settings);
  const user::BoundArguments checked(family_.source().entry, signature, arguments);
  std::vector<user::Argument> sized(arguments.begin(), arguments.end());
  for (user::Argument& each : sized) {
    if (each.passing == user::Passing::kValue || each.data == nullptr || each.bytes > 0) continue;
    each.bytes = backend.bytes_from(each.data, stream);
    if (each.bytes != INT64_MAX) continue;
    refuse("argument {} of {} has no length, and is not in an allocation on the GPU",
           &each - sized.data() + 1, family_.source().entry);
  }
  return user::format_capture(
      problem, device, signature, sized,
      [&](void* to, const void* from, size_t bytes) { backend.download(to, from, bytes, stream); });
}

// A problem's first launch is captured, and then any with more than twice as much data.
void UserKernel::capture_if_new(const Context& context, const Problem& problem,
                                user::Arguments arguments, Stream stream) const {
  int64_t bytes = 1;
  for (const user::Argument& each : arguments) bytes += each.bytes;
  const std::pair key(context.serial, problem);
  const auto warn = [](const std::string& message) { warn_once(message, message); };
  {
    const std::lock_guard lock(mutex_);
    const auto known = captured_bytes_.find(key);
    if (known != captured_bytes_.end() && bytes <= 2 * known->second) return;
    if (known == captured_bytes_.end() && captured_bytes_.size() >= kMostCapturedProblems) {
      return warn(text("SMMFORGE_CAPTURE records only the first {} problems of {}",
                       kMostCapturedProblems, family_.name()));
    }
  }
  if (context.backend->is_capturing(stream)) {
    return warn(
        text("SMMFORGE_CAPTURE cannot record {} inside a CUDA graph; launch it "
             "once outside",
             family_.name()));
  }
  // A kernel that does not compile is the launch's error, and not the capture's.
  context.backend->prepare(problem, stream);
  try {
    const std::string file = capture(context, problem, arguments, stream);
    std::error_code shows_below;
    std::filesystem::create_directories(context.settings.capture_dir, shows_below);
    publish_file(context.settings.capture_dir / capture_name(problem), file, 0644);
  } catch (const user::Mismatch&) {
    return;  // The launch refuses these arguments too.
  } catch (const Failure& failure) {
    warn(text("the capture of {} is lost: {}", describe(problem), failure.what()));
  } catch (const std::bad_alloc&) {
    warn(text("the capture of {} is lost: out of memory", describe(problem)));
  }
  const std::lock_guard lock(mutex_);
  captured_bytes_[key] = bytes;
}

std::string UserKernel::compile(const Problem& problem, std::string_view settings, int arch) const {
  const DeviceInfo device = gpu_of_arch(arch);
  const Variant by_default{problem, family_.heuristic(problem, CallSize::kLong, device)};
  return user::cubin_of({problem, parse_config(settings, by_default, device)}, arch,
                        Settings::from_environment());
}

}  // namespace smmforge::ops
