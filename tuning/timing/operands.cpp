#include "tuning/timing/operands.hpp"

#include <algorithm>
#include <cmath>

namespace smmforge {

Operands::Operands(const Runner& runner, const Workload& workload)
    : runner_(runner), workload_(workload), sets_(1) {
  for (const Array& array : workload.arrays()) {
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

void Operands::reset_outputs() const {
  const auto arrays = workload_.arrays();
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].role() != Role::kOutput) continue;
    runner_.copy(Direction::kToDevice, sets_[0][i], arrays[i].data(), arrays[i].bytes());
  }
  runner_.synchronize();
}

std::vector<Array> Operands::read_outputs() const {
  const auto arrays = workload_.arrays();
  std::vector<Array> outputs;
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].role() != Role::kOutput) continue;
    const Array& output = outputs.emplace_back(Role::kOutput, arrays[i].bytes());
    runner_.copy(Direction::kToHost, output.data(), sets_[0][i], output.bytes());
  }
  runner_.synchronize();
  return outputs;
}

}  // namespace smmforge
