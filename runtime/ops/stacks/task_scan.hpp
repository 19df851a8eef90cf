// What the host finds out about a mixed stack in its one pass over the tasks.
#pragma once

#include <array>
#include <vector>

#include "generator/smm/family.hpp"

namespace smmforge::ops {

class TaskScan {
 public:
  // Bounds on the sizes of some tasks.
  using Sizes = std::array<uint32_t, 3>;

  // The tasks whose C blocks are about as large: up to 32, 64, 128... along the longer side.
  struct Class {
    Sizes largest{};
    std::vector<int> tasks;  // the first class lists none
  };

  TaskScan(const int32_t* tasks, int stride) : tasks_(tasks), stride_(stride) {}

  // Refuses a size that is out of range. It packs the tasks for an upload on the way, if asked.
  void read(size_t first, size_t count, int32_t* packed = nullptr);

  double flops(Type type) const { return products_ * smm::Shape{1, 1, 1, type}.flops(); }

  // A GPU looks at every task once for each tile of the largest C block. So classes of large blocks
  // that are rare among all that were read should get launches of their own.
  std::span<const Class> rare_classes() const;

  // Of all classes but that many of the last.
  Sizes largest(size_t without = 0) const;

  void pack(int task, int32_t* to) const;

 private:
  const int32_t* tasks_;
  size_t stride_;
  std::vector<Class> classes_{1};
  size_t count_ = 0;
  double products_ = 0;
};

}  // namespace smmforge::ops
