#include "runtime/ops/context.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "generator/core/error.hpp"
#include "runtime/core/capture/capture.hpp"
#include "runtime/core/capture/stats.hpp"

namespace smmforge::ops {
namespace {
std::atomic<uint64_t> contexts_made = 0;
}

Context::Context(Settings chosen)
    : serial(++contexts_made),
      process(getpid()),
      settings(std::move(chosen)),
      backend(on_gpu() ? make_cuda_backend(settings) : make_cpu_backend(settings)),
      stats(settings.stats ? new Stats : nullptr),
      capture(settings.capture_dir.empty() ? nullptr : new Capture(settings.capture_dir)) {}

Context::~Context() { report(); }

Source Context::erased_run(const Problem& problem, const void* args, Stream stream,
                           double flops) const {
  const Source source = backend->erased_launch(problem, args, stream);
  if (stats) stats->add(problem, source, flops);
  return source;
}

void Context::report() const noexcept try {
  if (process != getpid()) return;
  if (stats) std::fputs(stats->take_table(on_gpu() ? "cuda" : "cpu").c_str(), stderr);
  if (capture) capture->write();
} catch (const std::exception& error) {
  std::fprintf(stderr, "smmforge: %s\n", error.what());
}

}  // namespace smmforge::ops
