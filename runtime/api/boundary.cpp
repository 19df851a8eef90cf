#include "runtime/api/boundary.hpp"

#include <algorithm>
#include <cstring>
#include <span>

namespace smmforge {
namespace {

thread_local std::string last_error;

// The second message fits in any string without an allocation.
void keep_error(const char* message) noexcept try {
  last_error = message;
} catch (const std::bad_alloc&) {
  last_error = "out of memory";
}

}  // namespace

smmforge_status record_exception() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    keep_error(failure.what());
    return static_cast<smmforge_status>(failure.code());
  } catch (const std::bad_alloc&) {
    keep_error("out of memory");
    return SMMFORGE_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    keep_error(error.what());
    return SMMFORGE_INTERNAL_ERROR;
  }
}

}  // namespace smmforge

const char* smmforge_last_error() { return smmforge::last_error.c_str(); }
