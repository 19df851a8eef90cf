// A back end with its settings. Every operation runs in one.
#pragma once

#include "runtime/backends/backend.hpp"

namespace smmforge {
class Capture;
class Stats;
}  // namespace smmforge

namespace smmforge::ops {

class Memo;

struct Context {
  explicit Context(Settings chosen);
  Context(const Context&) = delete;
  ~Context();

  bool on_gpu() const { return settings.backend == BackendKind::kCuda; }

  // A launch that the statistics count.
  template <class Arguments>
  Source run(const TypedProblem<Arguments>& problem, const std::type_identity_t<Arguments>& args,
             Stream stream, double flops = 0) const {
    return erased_run(problem, &args, stream, flops);
  }

  Source erased_run(const Problem& problem, const void* args, Stream stream, double flops) const;

  // Prints the statistics and writes the capture, where those were asked for. Its end does so
  // too, or else the process's. A forked child leaves that to its parent.
  void report() const noexcept;

  const uint64_t serial;  // no other context of the process has had it
  const int process;
  const Settings settings;
  const std::unique_ptr<Backend> backend;
  const std::unique_ptr<Stats> stats;
  const std::unique_ptr<Capture> capture;
  const std::unique_ptr<Memo> memo;
};

}  // namespace smmforge::ops
