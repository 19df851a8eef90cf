// Follows an object's memory on the callers' streams and into their graphs. Waiting for the whole
// context instead would break any capture that another thread has under way.
#pragma once

#include "runtime/backends/backend.hpp"
#include "runtime/backends/cuda/driver.hpp"

namespace smmforge {

std::unique_ptr<Uses> follow_on_gpu(std::shared_ptr<const void> memory, CUstream stream);

}  // namespace smmforge
