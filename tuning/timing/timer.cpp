#include "tuning/timing/timer.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/backends/cuda/driver.hpp"

namespace smmforge {
namespace {

std::atomic<double> own_waits;
std::atomic<double>* waited = &own_waits;

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, CUresult (*)(Handle)>;

Owned<CUgraphExec> capture(CUstream stream, const Repetition& repeat, int calls) {
  check(cuda().begin_capture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL), "begin a capture");
  for (int call = 0; call < calls; ++call) repeat(call);
  CUgraph graph = nullptr;
  check(cuda().end_capture(stream, &graph), "end a capture");
  const Owned<CUgraph> owner(graph, cuda().destroy_graph);
  CUgraphExec executable = nullptr;
  check(cuda().instantiate_graph(&executable, graph, 0), "instantiate a graph");
  return {executable, cuda().destroy_executable};
}

Owned<CUevent> timing_event() {
  CUevent event = nullptr;
  check(cuda().create_event(&event, CU_EVENT_DEFAULT), "create an event");
  return {event, cuda().destroy_event};
}

double seconds_between(const Owned<CUevent>& start, const Owned<CUevent>& end) {
  float milliseconds = 0;
  check(cuda().elapsed_time(&milliseconds, start.get(), end.get()), "read a timer");
  return milliseconds * 1e-3;
}

// A call that waits for its stream cannot be captured. Queueing alone never takes this long.
bool blocks(const Runner& runner, const Repetition& repeat) {
  constexpr double kLongestQueueing = 500e-6;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const double seconds = seconds_of([&] { repeat(attempt); });
    runner.synchronize();
    if (seconds < kLongestQueueing) return false;
  }
  return true;
}

}  // namespace

GpuTurn::GpuTurn(const Device& device) {
  if (device.info().is_cpu()) return;
  static const std::string name = "smmforge-turn-" + gpu_uuid(0);
  const double before = waited->fetch_add(NodeLock::kLongestWait.count());
  *waited = before + seconds_of([&] { lock_.emplace(name, NodeLock::Mode::kEachInTurn); });
}

void GpuTurn::count_waits_in(std::atomic<double>& seconds) { waited = &seconds; }

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

double steady_median(const std::function<double()>& round, int rounds) {
  double shortest = HUGE_VAL;
  double least_median = HUGE_VAL;
  std::vector<double> times(rounds);
  for (int timing = 0; timing < kMostTimings; ++timing) {
    std::ranges::generate(times, std::cref(round));
    shortest = std::min(shortest, std::ranges::min(times));
    least_median = std::min(least_median, median(times));
    if (least_median <= kMostApart * shortest) break;
  }
  return least_median;
}

void rehearse(Stream stream, const Repetition& repeat) {
  capture(static_cast<CUstream>(stream), repeat, 1);
}

double graph_seconds(Stream stream, const Repetition& repeat, int calls, int replays) {
  auto* const native = static_cast<CUstream>(stream);
  const Owned<CUgraphExec> graph = capture(native, repeat, calls);
  std::vector<Owned<CUevent>> marks;
  for (int mark = 0; mark <= replays; ++mark) marks.push_back(timing_event());
  // The replay before the first mark warms up.
  for (const Owned<CUevent>& mark : marks) {
    check(cuda().launch_graph(graph.get(), native), "replay a graph");
    check(cuda().record_event(mark.get(), native), "record an event");
  }
  check(cuda().stream_synchronize(native), "wait for a graph");
  std::vector<double> rounds(replays);
  for (int round = 0; round < replays; ++round)
    rounds[round] = seconds_between(marks[round], marks[round + 1]) / calls;
  return median(rounds);
}

double event_seconds(Stream stream, const std::function<void()>& call) {
  auto* const native = static_cast<CUstream>(stream);
  const std::array marks{timing_event(), timing_event()};
  check(cuda().record_event(marks[0].get(), native), "record an event");
  call();
  check(cuda().record_event(marks[1].get(), native), "record an event");
  check(cuda().stream_synchronize(native), "wait for a kernel");
  return seconds_between(marks[0], marks[1]);
}

double wall_seconds(const Runner& runner, const Repetition& repeat, double round_seconds,
                    int rounds) {
  int repetition = 0;
  const auto round_of = [&](int calls) {
    return seconds_of([&] {
             for (int call = 0; call < calls; ++call) repeat(repetition++);
             runner.synchronize();
           }) /
           calls;
  };
  const int calls = static_cast<int>(std::clamp(round_seconds / round_of(1), 1.0, 200.0));
  return steady_median([&] { return round_of(calls); }, rounds);
}

double quick_seconds(const Runner& runner, bool works_on_host, const Repetition& repeat) {
  constexpr double kRoundSeconds = 4e-4;
  if (runner.cuda_stream() == nullptr || works_on_host)
    return wall_seconds(runner, repeat, 5 * kRoundSeconds, 3);
  const double one = seconds_of([&] {
    repeat(0);
    runner.synchronize();
  });
  const int calls = one < kRoundSeconds / 4 ? 12 : (one < kRoundSeconds ? 4 : 1);
  const double rough = graph_seconds(runner.cuda_stream(), repeat, calls, 3);
  // A replay of a few dozen microseconds may end before the host has queued the next.
  constexpr double kShortestRound = kRoundSeconds / 2;
  constexpr double kMostCalls = 120;
  if (rough * calls > kShortestRound / 2) return rough;
  return graph_seconds(runner.cuda_stream(), repeat,
                       static_cast<int>(std::min(kShortestRound / rough, kMostCalls)), 3);
}

Timing time_calls(const Runner& runner, bool works_on_host, const Repetition& repeat) {
  const bool by_graph =
      runner.cuda_stream() != nullptr && !works_on_host && !blocks(runner, repeat);
  const double wall = wall_seconds(runner, repeat);
  return {by_graph ? graph_seconds(runner.cuda_stream(), repeat) : wall, wall};
}

}  // namespace smmforge
