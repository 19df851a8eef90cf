// Filling a hacked-ELLPACK matrix, and its product with vectors.
#pragma once

#include "generator/core/family.hpp"
#include "generator/core/type.hpp"
#include "generator/cpu/isa.hpp"
#include "hll/arguments.cuh"

namespace smmforge::hll {

using kernel::hll::Arguments;
using kernel::hll::Matrix;
using kernel::hll::Strides;

// The first two take one contiguous vector, and the last two any dense columns.
enum class Operation { kMultiply, kSumPieces, kFill, kMultiplyColumns, kSumPiecesOfColumns };

// By the mean length, unless they are so uneven that a GPU multiplies a packed copy.
enum class Rows { kAny, kShort, kMedium, kLong, kUneven };

// `slots` counts the padding too.
constexpr Rows rows_of(int64_t entries, int64_t rows, int64_t slots) {
  if (2 * slots > 3 * entries) return Rows::kUneven;
  return entries <= 8 * rows ? Rows::kShort : (entries <= 32 * rows ? Rows::kMedium : Rows::kLong);
}

const FamilyOf<Arguments>& family();

inline TypedProblem<Arguments> problem(Operation operation, Type type, Rows rows = Rows::kAny) {
  return family().problem_with(
      {static_cast<int>(operation), static_cast<int>(type), static_cast<int>(rows)});
}

// On a CPU a thread takes whole rows, and there are no pieces.
void run_on_cpu(Operation operation, Type type, Isa isa, const Arguments& args, ThreadPool& pool);

template <Isa I>
void multiply_hacks(Type type, bool one_vector, const Arguments& args, int first, int end);

}  // namespace smmforge::hll
