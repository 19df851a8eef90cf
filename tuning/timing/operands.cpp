#include "tuning/timing/operands.hpp"

#include <algorithm>
#include <cmath>

#include "tuning/timing/timer.hpp"

namespace smmforge {

Operands::Operands(const Runner& runner, const Workload& workload)
    : runner_(runner), workload_(workload), sets_(1) {
  for (const Array& array : workload.arrays()) {
    if (array.role() == Role::kOutput) outputs_.push_back(sets_[0].size());
    sets_[0].push_back(allocate(array.bytes()));
    runner.copy(Direction::kToDevice, sets_[0].back(), array.data(), array.bytes());
  }
  runner.synchronize();
}

void* Operands::allocate(size_t bytes) {
  return allocations_.emplace_back(runner_.allocate(std::max<size_t>(bytes, 1)), Release{&runner_})
      .get();
}

void Operands::replicate() {
  constexpr double kRotatedBytes = 200e6;
  constexpr double kMostCopies = 12;
  const auto arrays = workload_.arrays();
  double footprint = 1;
  for (const Array& array : arrays) footprint += static_cast<double>(array.bytes());
  const double room = 1 + static_cast<double>(runner_.free_bytes()) / 2 / footprint;
  const double wanted = std::min({std::ceil(kRotatedBytes / workload_.bytes()), kMostCopies, room});
  while (copies() + 1 <= wanted) {
    std::vector<void*> set = sets_[0];
    for (size_t i = 0; i < arrays.size(); ++i) {
      if (arrays[i].role() == Role::kIndex) continue;
      set[i] = allocate(arrays[i].bytes());
      runner_.copy(Direction::kWithinDevice, set[i], sets_[0][i], arrays[i].bytes());
    }
    sets_.push_back(std::move(set));
  }
  runner_.synchronize();
}

void Operands::reset_outputs() {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Array& array = workload_.arrays()[outputs_[i]];
    if (pristine_.size() == i) {
      pristine_.push_back(allocate(array.bytes()));
      runner_.copy(Direction::kToDevice, pristine_[i], array.data(), array.bytes());
    }
    runner_.copy(Direction::kWithinDevice, sets_[0][outputs_[i]], pristine_[i], array.bytes());
  }
  runner_.synchronize();
}

std::span<const Array> Operands::read_outputs() const {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const size_t bytes = workload_.arrays()[outputs_[i]].bytes();
    // Pinning pays only for outputs that are reset, and so read many times.
    if (read_.size() == i)
      read_.push_back(pristine_.empty() ? Array(Role::kOutput, bytes) : runner_.pinned(bytes));
    runner_.copy(Direction::kToHost, read_[i].data(), sets_[0][outputs_[i]], bytes);
  }
  runner_.synchronize();
  return read_;
}

DefaultRun default_run(const Settings& settings, const Device& device, const Workload& workload,
                       double* seconds) {
  return [settings, &device, &workload, seconds] {
    const Problem problem = workload.problem();
    Settings pinned = settings;
    pinned.stats = false;
    pinned.pinned = {{problem, problem.family->heuristic(problem, CallSize::kLong, device.info())}};
    OwnRunner runner(pinned, device);
    runner.context().backend->prepare(problem, runner.cuda_stream());
    const GpuTurn turn(device);
    std::vector<Array> outputs;
    const double taken = seconds_of([&] {
      const Operands operands(runner, workload);
      runner.run(workload, operands.at(0));
      std::ranges::copy(operands.read_outputs(), std::back_inserter(outputs));
    });
    if (seconds != nullptr) *seconds = taken;
    return outputs;
  };
}

double seconds_after_resets(Runner& runner, const Workload& workload, Operands& operands) {
  std::vector<double> rounds(5);
  for (double& seconds : rounds) {
    operands.reset_outputs();
    seconds = event_seconds(runner.cuda_stream(), [&] { runner.run(workload, operands.at(0)); });
  }
  return median(rounds);
}

}  // namespace smmforge
