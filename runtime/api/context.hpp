// What the C API's handle of a context points to.
#pragma once

#include "runtime/ops/context.hpp"
#include "smmforge.h"

struct smmforge_context : smmforge::ops::Context {
  using Context::Context;
};
