// The small GPU kernels around a planned product. templates/chores/kernel.cuh explains each.
#pragma once

#include "chores/arguments.cuh"
#include "generator/core/step_family.hpp"
#include "generator/core/type.hpp"

namespace smmforge::chores {

using kernel::chores::Arguments;

enum class Chore { kPack, kCombine, kScale, kSift };

const StepFamily<Arguments>& family();

// Sifting is the same for every type.
inline TypedProblem<Arguments> problem(Chore chore, Type type) {
  return family().step(static_cast<int>(chore) * kTypes.size() +
                       (chore == Chore::kSift ? 0 : static_cast<int>(type)));
}

}  // namespace smmforge::chores
