// The stack multiply: C += alpha * A * B for each entry of a stack.
#pragma once

#include "generator/core/family.hpp"
#include "generator/core/type.hpp"
#include "smm/arguments.cuh"

namespace smmforge::smm {

using kernel::smm::Arguments;
using kernel::smm::Sum;

inline constexpr std::array<std::string_view, 3> kSumNames{"atomic", "ordered", "runs"};

// Keeps every offset inside a block within 32 bits.
inline constexpr int kLargestSide = 32768;
inline constexpr int kNeverTransposed = 0;
inline constexpr int kAlwaysTransposed = kLargestSide;

// A problem of this family, by name. Sizes of 0 mean the generic kernel, which also serves mixed
// stacks and either layout of B.
struct Shape {
  int m = 0;
  int n = 0;
  int k = 0;
  Type type = Type::kF64;
  bool b_transposed = true;
  Sum sum = Sum::kAtomic;

  static Shape of(const Problem& problem) {
    const auto& v = problem.values;
    return {v[0], v[1], v[2], static_cast<Type>(v[3]), v[4] != 0, static_cast<Sum>(v[5])};
  }
  TypedProblem<Arguments> problem() const;
  bool is_sorted() const { return sum != Sum::kAtomic; }
  bool must_merge() const { return sum == Sum::kOrdered; }
  double flops() const { return multiply_add_flops(type) * m * n * k; }
};

// In a short stack a GPU's warps get one or two entries each, and latency decides.
constexpr CallSize call_size_of(int64_t entries) {
  return entries < 5000 ? CallSize::kShort : CallSize::kLong;
}

const FamilyOf<Arguments>& family();

}  // namespace smmforge::smm
