// A worker is a child process that answers requests one at a time, so that a crash or a hang ends
// only the worker.
//
// It is forked, and so knows all that its parent did. That is safe because the parent has one
// thread, and never opens CUDA or NVRTC itself.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "generator/core/family.hpp"
#include "tuning/workers/status.hpp"

namespace smmforge {

using Clock = std::chrono::steady_clock;

inline Clock::time_point in_seconds(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

inline double seconds_until(Clock::time_point time) {
  return std::chrono::duration<double>(time - Clock::now()).count();
}

inline constexpr size_t kMostFinalists = 6;
inline constexpr int kFinalRounds = 5;

struct Request {
  enum class Kind { kDescribe, kRoofs, kCompile, kLoad, kProbe, kTrial, kFinals };

  Kind kind = Kind::kDescribe;
  size_t study = 0;
  size_t part = 0;
  size_t count = 0;  // It counts the configurations, or is the number of a probe.
  std::array<Config, kMostFinalists> configs{};
  double best_lead = 0;  // This is the best Reply::lead so far, or 0.
  double best_seconds = 0;
};

struct Reply {
  Status status = Status::kOk;
  std::array<double, kMostFinalists> numbers{};  // They are seconds for most kinds.
  double lead = 0;                               // This is the time on the first workload.
  double flops = 0;
  double bytes = 0;
  bool in_double = true;  // This is the precision of those flops.
  size_t probes = 0;      // A kLoad answers with the number of the study's probes.
  bool refused = false;   // The request failed before it could do the worker any harm.
  std::array<char, 600> detail{};

  static Reply of(Status status, std::string_view detail);
};

class Worker {
 public:
  using Serve = std::function<Reply(const Request&)>;

  // The process starts with the first request, and again after it has been stopped.
  explicit Worker(Serve serve) : serve_(std::move(serve)) {}
  Worker(const Worker&) = delete;
  ~Worker() { stop(); }

  bool running() const { return child_ != 0; }
  bool busy() const { return busy_; }
  const Request& request() const { return request_; }

  // Time that the process spends waiting for its turn on the GPU does not count against the
  // patience, since another tuner's kernel may hang there.
  void send(const Request& request, double patience_seconds);

  // Returns the answer, if there is one. A crash and a time-out are answers too, and stop the
  // process.
  std::optional<Reply> collect();

  // Returns how the process ended, as waitpid tells it.
  int stop();

  // Waits until a busy worker may have an answer, a signal comes, or a tenth of a second has
  // passed.
  static void await_any(std::span<Worker* const> workers);

 private:
  void start();

  Serve serve_;
  pid_t child_ = 0;
  int socket_ = -1;
  bool busy_ = false;
  Request request_;
  Clock::time_point deadline_;
  std::shared_ptr<std::atomic<double>> waited_;  // Both processes map these seconds.
};

}  // namespace smmforge
