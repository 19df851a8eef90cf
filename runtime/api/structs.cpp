#include "runtime/api/structs.hpp"

#include <algorithm>
#include <cstring>

namespace smmforge {
namespace {

size_t callers_size(const void* callers, StructSizes sizes, const char* name) {
  constexpr size_t kLargestStruct = 4096;
  const size_t given = *static_cast<const size_t*>(callers);
  if (given < sizes.first || given > kLargestStruct || given % sizeof(int32_t) != 0) {
    refuse("{}.struct_size is {}; set it to the struct's sizeof", name, given);
  }
  return given;
}

}  // namespace

void copy_struct_in(void* ours, const void* callers, StructSizes sizes, const char* name) {
  const std::span bytes(static_cast<const char*>(callers), callers_size(callers, sizes, name));
  const size_t known = std::min(bytes.size(), sizes.present);
  if (std::ranges::any_of(bytes.subspan(known), [](char byte) { return byte != 0; })) {
    refuse("{} sets a field that smmforge {} does not have", name, SMMFORGE_VERSION);
  }
  std::memcpy(ours, callers, known);
}

void copy_struct_out(void* callers, const void* ours, StructSizes sizes, const char* name) {
  const size_t given = callers_size(callers, sizes, name);
  std::memset(callers, 0, given);
  std::memcpy(callers, ours, std::min(given, sizes.present));
  *static_cast<size_t*>(callers) = given;
}

}  // namespace smmforge
