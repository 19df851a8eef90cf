#include "executor.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <deque>
#include <map>
#include <numeric>
#include <random>
#include <vector>

#include "guarded.hpp"

namespace smmforge::simt {
namespace {

namespace context = boost::context;

constexpr int kLanes = 32;

// Each thread index keeps its stack for the whole process.
struct KeptStack {
  size_t thread;

  context::stack_context allocate() const {
    constexpr size_t kBytes = size_t{64} << 10;
    static auto& stacks = *new std::deque<Guarded>;
    while (stacks.size() <= thread) stacks.emplace_back(kBytes, false);
    context::stack_context stack;
    stack.size = kBytes;
    stack.sp = stacks[thread].data() + kBytes;
    return stack;
  }
  void deallocate(context::stack_context& /*stack*/) const {}
};

struct Gate {
  int arrived = 0;
  unsigned openings = 0;
};

struct Copy {
  void* to;
  const void* from;
  int bytes;
};

struct CopyGate : Gate {
  int expected = 0;
  std::vector<Copy> flying;
  std::vector<Copy> landing;
};

struct Fiber {
  context::fiber paused;
  const Gate* gate = nullptr;  // it waits while the gate has not opened again
  unsigned seen = 0;
  std::vector<Copy> copies;
};

struct Warp {
  Gate gate;
  std::array<std::array<Lane, kLanes>, 2> values{};  // a lane may be one exchange ahead
};

class BlockRun final : public Machine {
 public:
  BlockRun(const Launch& launch, std::array<int, 3> index, char* memory, std::mt19937& random)
      : fibers_(launch.block[0] * launch.block[1] * launch.block[2]),
        warps_((fibers_.size() + kLanes - 1) / kLanes),
        random_(random) {
    threads = static_cast<int>(fibers_.size());
    std::ranges::copy(launch.block, block_sides);
    shared = memory;
    std::ranges::copy(index, block);
    std::ranges::copy(launch.grid, grid);
    for (size_t i = 0; i < fibers_.size(); ++i) {
      fibers_[i].paused = {std::allocator_arg, KeptStack{i}, [&](context::fiber&& scheduler) {
                             scheduler_ = std::move(scheduler);
                             launch.entry->run(*this, launch.args.data());
                             return std::move(scheduler_);
                           }};
    }
  }

  std::string run() {
    std::vector<int> order(warps_.size());
    std::iota(order.begin(), order.end(), 0);
    for (bool moved = true; moved;) {
      moved = false;
      std::ranges::shuffle(order, random_);
      for (const int warp : order) {
        while (fault_.empty() && step(warp)) moved = true;
      }
    }
    const bool stuck = std::ranges::any_of(fibers_, [](const Fiber& f) { return bool{f.paused}; });
    return fault_.empty() && stuck ? "threads wait for one another for ever" : fault_;
  }

  void barrier(int id, int count) override { meet(barriers_.at(id), count); }

  const Lane* exchange(const void* value, int bytes) override {
    Warp& warp = warps_[thread / kLanes];
    Lane* lanes = warp.values[warp.gate.openings % 2].data();
    std::memcpy(lanes[thread % kLanes].bytes, value, bytes);
    meet(warp.gate, kLanes);
    return lanes;
  }

  void init_copy_barrier(const void* barrier, int arrivals) override {
    copy_gates_[barrier].expected = arrivals;
  }

  void arrive(const void* barrier) override {
    CopyGate& gate = copy_gate(barrier);
    append(gate.flying, fibers_[thread].copies);
    if (pass(gate, gate.expected)) append(gate.landing, gate.flying);
  }

  void await_phase(const void* barrier, int parity) override {
    CopyGate& gate = copy_gate(barrier);
    while (static_cast<int>(gate.openings % 2) == parity) wait_for(gate);
    for (const Copy& copy : gate.landing) std::memcpy(copy.to, copy.from, copy.bytes);
    gate.landing.clear();
  }

  void copy_later(void* to, const void* from, int bytes) override {
    std::memset(to, 0xff, bytes);
    fibers_[thread].copies.push_back({to, from, bytes});
  }

  [[noreturn]] void fault(const char* cause) override {
    fault_ = cause;
    for (const Gate never;;) wait_for(never);
  }

 private:
  static void append(std::vector<Copy>& to, std::vector<Copy>& from) {
    to.insert(to.end(), from.begin(), from.end());
    from.clear();
  }

  static bool pass(Gate& gate, int count) {
    if (++gate.arrived < count) return false;
    gate.arrived = 0;
    ++gate.openings;
    return true;
  }

  CopyGate& copy_gate(const void* barrier) {
    const auto found = copy_gates_.find(barrier);
    if (found == copy_gates_.end()) fault("a copy barrier that was never initialised");
    return found->second;
  }

  void meet(Gate& gate, int count) {
    if (!pass(gate, count)) wait_for(gate);
  }

  void wait_for(const Gate& gate) {
    fibers_[thread].gate = &gate;
    fibers_[thread].seen = gate.openings;
    context::fiber scheduler = std::move(scheduler_).resume();
    scheduler_ = std::move(scheduler);
  }

  // Resumes each lane that can go on, once. False if none could.
  bool step(int warp) {
    const unsigned mix = random_();
    bool moved = false;
    for (unsigned i = 0; i < kLanes; ++i) {
      thread = warp * kLanes + static_cast<int>((i * (mix | 1) + (mix >> 8)) % kLanes);
      if (thread >= threads) continue;
      Fiber& fiber = fibers_[thread];
      if (!fiber.paused || (fiber.gate != nullptr && fiber.gate->openings == fiber.seen)) continue;
      fiber.paused = std::move(fiber.paused).resume();
      moved = true;
    }
    return moved;
  }

  context::fiber scheduler_;
  std::vector<Fiber> fibers_;
  std::vector<Warp> warps_;
  std::array<Gate, 16> barriers_{};
  std::map<const void*, CopyGate> copy_gates_;
  std::mt19937& random_;
  std::string fault_;
};

}  // namespace

std::string execute(const Launch& launch) {
  static std::mt19937 random(1);
  const auto [x, y, z] = launch.grid;
  std::vector<int> order(static_cast<size_t>(x) * y * z);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  const Guarded shared((launch.shared_bytes + 15UL) / 16 * 16, true);
  for (const int i : order) {
    shared.poison();
    std::string fault =
        BlockRun(launch, {i % x, i / x % y, i / x / y}, shared.data(), random).run();
    if (!fault.empty()) return fault;
  }
  return {};
}

}  // namespace smmforge::simt
