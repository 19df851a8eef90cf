// smmforge-streams LIB.so LIB.so FILE.stack...: the throughput of two DBCSR accelerator libraries
// when 16 threads each feed a stream of their own with the first 1,600 entries of a stack.
#include <barrier>
#include <cmath>
#include <cstdio>
#include <deque>
#include <thread>

#include "generator/core/error.hpp"
#include "tuning/bench/bench.hpp"
#include "tuning/readers/stack_file.hpp"
#include "tuning/timing/operands.hpp"
#include "tuning/workloads/stack_workload.hpp"

namespace smmforge {
namespace {

constexpr int kThreads = 16;
constexpr int kCalls = 200;
constexpr int kRounds = 5;

// For one call of one thread, at the rate of all together.
double seconds_each(std::deque<Peer>& peers, const Workload& workload) {
  std::deque<Operands> operands;
  for (Peer& peer : peers) {
    peer.run(workload, operands.emplace_back(peer, workload).at(0));
    if (workload.error(operands.back().read_outputs()) > workload.tolerance())
      fail(Code::kInternal, "{} is wrong", peer.name());
  }
  std::barrier gate(kThreads + 1);
  std::vector<std::jthread> threads(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads[i] = std::jthread([&, i] {
      peers[i].activate();
      for (int round = 0; round < kRounds; ++round) {
        gate.arrive_and_wait();
        for (int call = 0; call < kCalls; ++call) peers[i].run(workload, operands[i].at(0));
        peers[i].synchronize();
        gate.arrive_and_wait();
      }
    });
  }
  std::vector<double> rounds(kRounds);
  for (double& round : rounds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    round = seconds_of([&] {
      gate.arrive_and_wait();
      gate.arrive_and_wait();
    });
  }
  return median(rounds) / kThreads / kCalls;
}

}  // namespace
}  // namespace smmforge

int main(int argc, char** argv) try {
  using namespace smmforge;
  if (argc < 4) refuse("usage: smmforge-streams LIB.so LIB.so FILE.stack...");
  setenv("SMMFORGE_JIT", "sync", 1);
  std::array<std::deque<Peer>, 2> libraries;
  for (int i = 0; i < 2 * kThreads; ++i) libraries[i % 2].emplace_back(argv[1 + i % 2], true);
  double logs = 0;
  for (int i = 3; i < argc; ++i) {
    Stack stack = read_stack_file(argv[i]);
    stack.entries.resize(std::min<size_t>(stack.entries.size(), 1600));
    const StackWorkload workload(compacted(stack));
    const double first = seconds_each(libraries[0], workload);
    const double second = seconds_each(libraries[1], workload);
    std::printf("%-28s %6.2f us a stack, against %6.2f: %.2fx\n", stack.name.c_str(), first * 1e6,
                second * 1e6, second / first);
    logs += std::log(second / first);
  }
  std::printf("geometric mean %.2fx\n", std::exp(logs / (argc - 3)));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "smmforge: %s\n", error.what());
  return 1;
}
