// The calls of DBCSR's accelerator interface that a workload can make of another library.
#pragma once

#include <span>

#include "generator/smm/family.hpp"

namespace smmforge {

// Each is false if the library declines.
class PeerCalls {
 public:
  virtual ~PeerCalls() = default;

  virtual bool process(std::span<const int32_t> host_stack, const int32_t* stack,
                       const smm::Shape& shape, bool uniform, const void* a, const void* b,
                       void* c) const = 0;
  virtual bool transpose(const int32_t* offsets, int count, void* data, Type type, int rows,
                         int cols) const = 0;
  virtual bool norms(const void* data, Type type, int count, const int32_t* offsets,
                     const int32_t* lengths, float* norms) const = 0;
};

}  // namespace smmforge
