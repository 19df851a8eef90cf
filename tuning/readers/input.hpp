// What a user names on the command line.
#pragma once

#include <string>
#include <vector>

#include "tuning/workloads/stack.hpp"

namespace smmforge {

// Exactly one of the three is not empty.
struct Input {
  std::vector<int> shape;     // 23x23x23
  std::vector<int> sizes;     // 5,13
  std::vector<Stack> stacks;  // a file

  // The shapes of the given rank that this input stands for. Refuses a shape of another rank.
  std::vector<std::vector<int>> shapes(size_t rank) const;
};

Input read_input(const std::string& argument);

}  // namespace smmforge
