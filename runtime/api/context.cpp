#include "runtime/api/context.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "runtime/api/boundary.hpp"
#include "runtime/capture/capture.hpp"
#include "runtime/capture/stats.hpp"

namespace {
std::atomic<uint64_t> contexts_made = 0;
}

smmforge_context::smmforge_context(smmforge::Settings chosen)
    : serial(++contexts_made),
      process(getpid()),
      settings(std::move(chosen)),
      backend(on_gpu() ? make_cuda_backend(settings) : make_cpu_backend(settings)),
      stats(settings.stats ? new smmforge::Stats : nullptr),
      capture(settings.capture_dir.empty() ? nullptr
                                           : new smmforge::Capture(settings.capture_dir)) {}

smmforge_context::~smmforge_context() { report(); }

smmforge::Source smmforge_context::run(const smmforge::Problem& problem, const void* args,
                                       smmforge::Stream stream, double flops) const {
  const smmforge::Source source = backend->launch(problem, args, stream);
  if (stats) stats->add(problem, source, flops);
  return source;
}

void smmforge_context::report() const noexcept {
  if (process != getpid()) return;
  smmforge::guarded([&] {
    if (stats) std::fputs(stats->take_table(on_gpu() ? "cuda" : "cpu").c_str(), stderr);
    if (capture) capture->write();
  });
}

const char* smmforge_version() { return SMMFORGE_VERSION; }

const char* smmforge_source_name(smmforge_source source) {
  const bool known = source >= SMMFORGE_SOURCE_EXACT && source <= SMMFORGE_SOURCE_GENERIC;
  return known ? name_of(static_cast<smmforge::Source>(source)) : "unknown";
}

smmforge_status smmforge_create(const smmforge_options* options, smmforge_context** context) {
  using namespace smmforge;
  return guarded([&] {
    required(context, "context") = nullptr;
    const auto given = options == nullptr ? smmforge_options{} : read_struct(options, "options");
    Settings settings = Settings::from_environment();
    settings.backend = settings.backend.value_or(BackendKind::kCpu);
    if (const int backend = within(given.backend, 0, SMMFORGE_BACKEND_CUDA, "backend")) {
      settings.backend = backend == SMMFORGE_BACKEND_CUDA ? BackendKind::kCuda : BackendKind::kCpu;
    }
    if (const int threads = within(given.threads, 0, kMostThreads, "threads")) {
      settings.threads = threads;
    }
    *context = new smmforge_context(std::move(settings));
  });
}

void smmforge_destroy(smmforge_context* context) { delete context; }
