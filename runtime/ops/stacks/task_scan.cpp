#include "runtime/ops/stacks/task_scan.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/ops/stacks/multiply.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::ops {
namespace {

constexpr uint32_t kSmallestClassSide = 32;

template <class Size>
void widen(TaskScan::Sizes& most, const Size* sizes) {
  for (int side = 0; side < 3; ++side) most[side] = std::max<uint32_t>(most[side], sizes[side]);
}

}  // namespace

void TaskScan::read(size_t first, size_t count, int32_t* packed) {
  Sizes small = classes_[0].largest;
  uint64_t products = 0;
  for (size_t i = 0; i < count; ++i) {
    const int32_t* task = tasks_ + (first + i) * stride_;
    if (packed != nullptr) std::memcpy(packed + i * kTaskInts, task, kTaskInts * sizeof(int32_t));
    products += uint64_t{1} * task[0] * task[1] * task[2];
    const uint32_t side = std::max<uint32_t>(task[0], task[1]);
    if (side <= kSmallestClassSide) {
      widen(small, task);
      continue;
    }
    const size_t number = std::bit_width((side - 1) / kSmallestClassSide);
    if (number >= classes_.size()) classes_.resize(number + 1);
    widen(classes_[number].largest, task);
    classes_[number].tasks.push_back(static_cast<int>(first + i));
  }
  classes_[0].largest = small;
  for (const uint32_t side : largest())
    within(static_cast<int32_t>(side), 0, smm::kLargestSide, "a size in tasks");
  count_ += count;
  products_ += static_cast<double>(products);
}

std::span<const TaskScan::Class> TaskScan::rare_classes() const {
  size_t first = classes_.size();
  for (size_t tasks = 0; first > 1; --first) {
    tasks += classes_[first - 1].tasks.size();
    if (tasks > count_ / 8) break;
  }
  return std::span(classes_).subspan(first);
}

TaskScan::Sizes TaskScan::largest(size_t without) const {
  Sizes most{};
  for (size_t i = 0; i + without < classes_.size(); ++i) widen(most, classes_[i].largest.data());
  return most;
}

void TaskScan::pack(int task, int32_t* to) const {
  std::memcpy(to, tasks_ + task * stride_, kTaskInts * sizeof(int32_t));
}

}  // namespace smmforge::ops
