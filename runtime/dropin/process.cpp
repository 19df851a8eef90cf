#include "runtime/dropin/process.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>

#include "runtime/core/jit/background.hpp"

namespace smmforge::dropin {
namespace {

std::atomic<pid_t> unreported = 0;  // the process that has used the context since the last report
std::atomic<bool> called = false;
const pid_t loader = getpid();

// A program that was built without the interface ignores a preload.
[[gnu::destructor]] void say_if_never_called() {
  if (called || loader != getpid()) return;
  guarded([] {
    Dl_info library{};
    if (!settings().stats || dladdr(&called, &library) == 0) return;
    std::fprintf(stderr,
                 "smmforge: %s never called %s. It serves builds for an accelerator; for a CPU "
                 "build of CP2K use `smmforge run`\n",
                 program_invocation_short_name, library.dli_fname);
  });
}

}  // namespace

const Settings& settings() {
  static const auto& instance = *new Settings([] {
    Settings read = Settings::from_environment();
    read.backend = read.backend.value_or(BackendKind::kCuda);
    return read;
  }());
  return instance;
}

const ops::Context& context() {
  static auto& instance = *[] {
    auto* made = new ops::Context(settings());
    called = true;
    std::atexit(finalize);
    return made;
  }();
  if (unreported.load(std::memory_order_relaxed) == 0) unreported = getpid();
  return instance;
}

void finalize() noexcept {
  if (unreported != getpid()) return;
  guarded([] { context().report(); });
  unreported = 0;
  await_background();
}

void print_last_error(const char* function) {
  std::fprintf(stderr, "smmforge: %s: %s\n", function, smmforge_last_error());
}

}  // namespace smmforge::dropin
