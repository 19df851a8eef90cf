// The two clocks of docs/performance.md. Both give seconds for one call.
#pragma once

#include <atomic>
#include <chrono>

#include "runtime/core/jit/node_lock.hpp"
#include "tuning/timing/runner.hpp"

namespace smmforge {

// Queues the given repetition of the work.
using Repetition = std::function<void(int)>;

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// While this lasts, no other tuner on the node runs kernels on the GPU, or copies to or from it.
// Traffic on the bus delays launches, by up to a quarter of a short kernel's time.
class GpuTurn {
 public:
  explicit GpuTurn(const Device& device);

  // From now on, this process adds to `seconds` the time that it waits for its turns. A wait that
  // is under way counts as the longest that it can be.
  static void count_waits_in(std::atomic<double>& seconds);

 private:
  std::optional<NodeLock> lock_;
};

double median(std::vector<double> values);

// Two timings of the same work contradict each other if they are further apart than this factor.
inline constexpr double kMostApart = 1.3;

// How often a timing is taken at most, while it is contradicted.
inline constexpr int kMostTimings = 3;

// The median of some rounds. Other work on the machine can only lengthen a round, so while the
// shortest round contradicts the median, all are taken again.
double steady_median(const std::function<double()>& round, int rounds);

// Has the work's kernels compiled, and runs none.
void rehearse(Stream stream, const Repetition& repeat);

// The median of some replays of a graph of some calls, by events.
double graph_seconds(Stream stream, const Repetition& repeat, int calls = 12, int replays = 5);

// The time between two events around one call. It includes a few microseconds for the launch.
double event_seconds(Stream stream, const std::function<void()>& call);

// The steady median of some rounds, each of up to 200 plain calls and one synchronisation.
double wall_seconds(const Runner& runner, const Repetition& repeat, double round_seconds = 0.05,
                    int rounds = 5);

// For the tuner: the same clocks as time_calls, for a few milliseconds.
double quick_seconds(const Runner& runner, bool works_on_host, const Repetition& repeat);

// The graph where the runner has a GPU and a call does not block, else the wall clock.
struct Timing {
  double seconds;
  double wall_seconds;
};
Timing time_calls(const Runner& runner, bool works_on_host, const Repetition& repeat);

}  // namespace smmforge
