// What the C API's handle of a context points to.
#pragma once

#include <atomic>

#include "runtime/ops/context.hpp"
#include "smmforge.h"

struct smmforge_context : smmforge::ops::Context {
  using Context::Context;

  mutable std::atomic<int64_t> holders = 1;  // the caller, and each handle of a matrix
};
