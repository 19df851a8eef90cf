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
  const std::string_view message = failure.what();
  const bool says_what_for =
      message.starts_with("out of memory ") || message.find("needed for") != std::string_view::npos;
  if (failure.code() != Code::kOutOfMemory || says_what_for) throw;
  fail(Code::kOutOfMemory, "{}; it was needed for {}", failure.what(), what);
}

}  // namespace smmforge
