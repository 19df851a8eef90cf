// What a drop-in keeps for the whole process, and how it tells of a failure. Its callers'
// interfaces have no room for a handle or a message.
#pragma once

#include "runtime/api/boundary.hpp"

namespace smmforge::dropin {

// From the environment, with CUDA as the default back end.
const Settings& settings();

// Made on first use and never destroyed.
const ops::Context& context();

// Reports on the calls since the last time. The end of the process does so too.
void finalize() noexcept;

void print_last_error(const char* function);

// 0, or -1 and a message on standard error.
template <class Body>
int status_of(const char* function, const Body& body) noexcept {
  if (guarded(body) == SMMFORGE_OK) return 0;
  print_last_error(function);
  return -1;
}

// For work whose caller would go on with a wrong result.
template <class Body>
void must_succeed(const char* function, const Body& body) noexcept {
  if (status_of(function, body) != 0) std::abort();
}

}  // namespace smmforge::dropin
