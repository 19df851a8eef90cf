// What every C entry point does: check the arguments, and turn an exception into a status.
#pragma once

#include <cstdint>

#include "generator/core/error.hpp"
#include "generator/core/type.hpp"
#include "runtime/api/context.hpp"

namespace smmforge {

// The most entries or blocks in one call.
inline constexpr int kMostEntries = 1 << 30;

// Keeps the exception in flight for smmforge_last_error.
smmforge_status record_exception() noexcept;

template <class Body>
smmforge_status guarded(const Body& body) noexcept {
  try {
    body();
    return SMMFORGE_OK;
  } catch (...) {
    return record_exception();
  }
}

// The way back, for code inside the project that calls the C API.
inline void require_ok(smmforge_status status) {
  if (status != SMMFORGE_OK) throw Failure(static_cast<Code>(status), smmforge_last_error());
}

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

inline Type checked_type(int32_t type) {
  return static_cast<Type>(within(type, 0, SMMFORGE_C128, "type"));
}

// A GPU needs an array aligned to its whole element, a CPU to the element's real part.
void check_array(const smmforge_context& context, const void* array, Type type, const char* name);
void check_indices(const void* array, const char* name);

struct Span {
  const void* start;
  int64_t bytes;
  const char* name;
};

void check_apart(const Span& x, const Span& y);

// For a handle that holds the back end's memory, and was made in the place `made`.
void check_place(const smmforge_context& context, uint64_t made, Stream stream, const char* name);

// One element in host memory, or `otherwise` for a null pointer.
std::complex<double> scalar_at(const void* pointer, Type type, double otherwise);

void copy_struct(void* to, size_t size, const void* from, const char* name);

// A caller built against a later header may pass a longer struct, if the rest is zero.
template <class Struct>
Struct read_struct(const Struct* given, const char* name) {
  Struct copy{};
  copy_struct(&copy, sizeof copy, &required(given, name), name);
  return copy;
}

inline void report(smmforge_source* to, Source source) {
  if (to != nullptr) *to = static_cast<smmforge_source>(source);
}

}  // namespace smmforge
