// Saying what memory ran out for.
#pragma once

#include "generator/core/error.hpp"

namespace smmforge {

template <class Body>
auto with_memory_for(const std::string& what, const Body& body) try {
  return body();
} catch (const std::bad_alloc&) {
  fail(Code::kOutOfMemory, "out of memory for {}", what);
} catch (const Failure& failure) {
  if (failure.code() != Code::kOutOfMemory) throw;
  fail(Code::kOutOfMemory, "{}; it was needed for {}", failure.what(), what);
}

}  // namespace smmforge
