// A back end's three-dimensional transforms of real doubles. On a GPU they are cuFFT's, which is
// opened at run time.
#pragma once

#include "runtime/backends/backend.hpp"

namespace smmforge {

// The first side runs fastest. Of the coefficients, only its indices from 0 to N/2 are stored.
// Neither direction scales, and both arrays must be aligned as complex numbers are.
class Fft {
 public:
  using Sides = std::array<int, 3>;

  virtual ~Fft() = default;

  // Fails if the library is missing, and says what to install. Any other function opens it too.
  virtual void open(Stream /*stream*/) {}

  virtual void forward(const Sides& sides, const double* field, void* coefficients,
                       Stream stream) = 0;

  // It destroys the coefficients.
  virtual void backward(const Sides& sides, void* coefficients, double* field, Stream stream) = 0;
};

}  // namespace smmforge
