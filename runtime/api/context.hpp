#pragma once

#include "runtime/backends/backend.hpp"
#include "smmforge.h"

namespace smmforge {
class Capture;
class Stats;
}  // namespace smmforge

// Code inside the project makes one directly, with settings that the C API does not offer.
struct smmforge_context {
  explicit smmforge_context(smmforge::Settings chosen);
  smmforge_context(const smmforge_context&) = delete;
  ~smmforge_context();

  bool on_gpu() const { return settings.backend == smmforge::BackendKind::kCuda; }

  // A launch that the statistics count.
  smmforge::Source run(const smmforge::Problem& problem, const void* args, smmforge::Stream stream,
                       double flops) const;

  // Prints the statistics and writes the capture, where those were asked for. A forked child
  // leaves that to its parent.
  void report() const noexcept;

  const uint64_t serial;  // no other context of the process has had it
  const int process;
  const smmforge::Settings settings;
  const std::unique_ptr<smmforge::Backend> backend;
  const std::unique_ptr<smmforge::Stats> stats;
  const std::unique_ptr<smmforge::Capture> capture;
};
