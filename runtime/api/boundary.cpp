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

void copy_struct(void* to, size_t size, const void* from, const char* name) {
  constexpr size_t kLargestStruct = 4096;
  const size_t given = *static_cast<const size_t*>(from);
  if (given < size || given > kLargestStruct) {
    refuse("{}.struct_size is {}; set it to the struct's sizeof", name, given);
  }
  const std::span rest(static_cast<const char*>(from) + size, given - size);
  if (std::ranges::any_of(rest, [](char byte) { return byte != 0; })) {
    refuse("{} sets a field that smmforge {} does not have", name, SMMFORGE_VERSION);
  }
  std::memcpy(to, from, size);
}

}  // namespace smmforge

const char* smmforge_last_error() { return smmforge::last_error.c_str(); }
