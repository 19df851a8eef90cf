#include "runtime/core/jit/build.hpp"

#include <map>
#include <memory>

#include "generator/core/sources.hpp"
#include "generator/user/family.hpp"
#include "runtime/core/jit/background.hpp"
#include "runtime/core/jit/node_lock.hpp"

namespace smmforge {
namespace {

std::atomic<int> compile_count = 0;

const std::string& templates_digest() {
  static const auto& value = *new std::string([] {
    std::string all;
    for (const TemplateFile& file : template_files()) all.append(file.name).append(file.text);
    return digest(all);
  }());
  return value;
}

std::string cache_key(const Program& program, const user::Source* users, Target target) {
  const Nvrtc& nvrtc = Nvrtc::get();
  std::string everything = text("{} {} {}", templates_digest(), nvrtc.version(), program.source);
  for (const std::string& option : nvrtc.options(target, users)) everything += " " + option;
  for (size_t i = 0; users != nullptr && i < users->headers.size(); ++i)
    everything += text("\n{} {}", users->headers[i].name, digest(users->headers[i].text));
  return digest(everything);
}

}  // namespace

Build::Build(Program program, std::shared_ptr<const user::Source> users, Target target,
             DiskCache cache, std::string key, std::string label)
    : program_(std::move(program)),
      users_(std::move(users)),
      target_(target),
      cache_(std::move(cache)),
      key_(std::move(key)),
      label_(std::move(label)) {
  if (auto image = cache_.load(key_)) {
    keep(std::move(*image));
    done_ = true;
  }
}

void Build::keep(std::string compiled) {
  image_ = std::move(compiled);
  if (!users_) return;
  symbol_ = image_.substr(0, image_.find('\n'));
  image_.erase(0, symbol_.size() + 1);
}

Build& Build::of(const Variant& variant, Target target, const DiskCache& cache) {
  struct Known {
    std::mutex mutex;
    std::map<std::filesystem::path, std::unique_ptr<Build>> builds;
  };
  static auto& known = *new Known;

  Program program = variant.problem.family->program(variant);
  const user::UserFamily* family = user::family_of(variant.problem);
  const auto users = family == nullptr ? nullptr : family->description().source;
  const std::string key = cache_key(program, users.get(), target);
  const std::lock_guard lock(known.mutex);
  std::unique_ptr<Build>& build = known.builds[cache.directory() / key];
  if (!build) {
    const std::string settings = users ? spell_config(variant, {}) : "";
    const std::string label = text("{}{}{} for sm_{}", describe(variant.problem),
                                   settings.empty() ? "" : " with ", settings, target.arch);
    build.reset(new Build(std::move(program), users, target, cache, key, label));
  }
  return *build;
}

int Build::compiles() { return compile_count; }

void Build::finish() {
  const std::lock_guard lock(compiling_);
  if (done()) return;
  try {
    std::optional<NodeLock> one_compile;
    if (!cache_.directory().empty()) {
      one_compile.emplace("smmforge-" + digest((cache_.directory() / key_).string()));
    }
    if (auto image = cache_.load(key_)) {
      keep(std::move(*image));
    } else {
      ++compile_count;
      std::string compiled = Nvrtc::get().compile(program_.source, target_, users_.get());
      cache_.store(key_, label_, compiled);
      keep(std::move(compiled));
    }
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    failure_.emplace(Code::kCompileFailed, text("cannot compile {}: {}", label_, error.what()));
  }
  done_.store(true, std::memory_order_release);
}

void Build::finish_later() {
  if (done()) return;
  run_in_background([this] {
    try {
      finish();
    } catch (const std::bad_alloc&) {
      return;  // whoever needs the image tries again
    }
  });
}

const std::string& Build::image() {
  if (!done()) finish();
  if (failure_) throw Failure(*failure_);
  return image_;
}

}  // namespace smmforge
