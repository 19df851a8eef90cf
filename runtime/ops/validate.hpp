// Checks of what a caller gives an operation. Each refuses with a message that names the argument.
#pragma once

#include <cstdint>

#include "generator/core/error.hpp"
#include "generator/core/type.hpp"
#include "runtime/ops/context.hpp"

namespace smmforge {

// The most entries or blocks in one call.
inline constexpr int kMostEntries = 1 << 30;

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) refuse("{} is NULL", name);
  return *pointer;
}

inline int within(int64_t value, int least, int most, const char* name) {
  if (value < least || value > most) {
    refuse("{} is {}, but must be from {} to {}", name, value, least, most);
  }
  return static_cast<int>(value);
}

// A GPU needs an array aligned to its whole element, a CPU to the element's real part.
void check_array(const ops::Context& context, const void* array, Type type, const char* name);
void check_indices(const void* array, const char* name);

struct Span {
  const void* start;
  int64_t bytes;
  const char* name;
};

void check_apart(const Span& x, const Span& y);

// Of an array with strides, in elements.
struct Axis {
  int64_t length;
  int64_t stride;
};

// From the array's lowest element to its highest. It reorders `axes`. One that is `written`
// is refused if its elements may coincide.
Span span_of(const void* first, Type type, std::span<Axis> axes, const char* name,
             bool written = false);

// For a handle that holds the back end's memory, and was made in the place `made`.
void check_place(const ops::Context& context, uint64_t made, Stream stream, const char* name);

// One element in host memory, or `otherwise` for a null pointer.
std::complex<double> scalar_at(const void* pointer, Type type, double otherwise);

}  // namespace smmforge
