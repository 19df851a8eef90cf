// What the host and the norms kernel agree on.
#pragma once

#include "common/scalar.cuh"

namespace smmforge::kernel::norms {

struct Arguments {
  const int* offsets;
  const int* lengths;
  const void* data;
  float* norms;
  int count;
};

}  // namespace smmforge::kernel::norms
