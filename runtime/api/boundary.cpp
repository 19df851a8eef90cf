#include "runtime/api/boundary.hpp"

#include <algorithm>
#include <cstring>
#include <span>

namespace smmforge {
namespace {

thread_local std::string last_error;

void check_alignment(const void* array, size_t alignment, const char* name) {
  if (array == nullptr) refuse("{} is NULL", name);
  if ((reinterpret_cast<uintptr_t>(array) & (alignment - 1)) != 0) {
    refuse("{} is not aligned to {} bytes", name, alignment);
  }
}

}  // namespace

smmforge_status record_exception() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    last_error = failure.what();
    return static_cast<smmforge_status>(failure.code());
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";
    return SMMFORGE_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    last_error = error.what();
    return SMMFORGE_INTERNAL_ERROR;
  }
}

void check_array(const smmforge_context& context, const void* array, Type type, const char* name) {
  check_alignment(array, context.on_gpu() ? size_of(type) : (is_double(type) ? 8 : 4), name);
}

void check_indices(const void* array, const char* name) {
  check_alignment(array, sizeof(int32_t), name);
}

void check_apart(const Span& x, const Span& y) {
  const auto ahead = static_cast<int64_t>(reinterpret_cast<uintptr_t>(y.start) -
                                          reinterpret_cast<uintptr_t>(x.start));
  if (x.bytes > 0 && y.bytes > 0 && ahead < x.bytes && ahead > -y.bytes)
    refuse("{} and {} overlap", x.name, y.name);
}

void check_place(const smmforge_context& context, uint64_t made, Stream stream, const char* name) {
  if (context.backend->place(stream) == made) return;
  refuse("{} was made on another back end or GPU, or before the GPU was reset", name);
}

std::complex<double> scalar_at(const void* pointer, Type type, double otherwise) {
  if (pointer == nullptr) return otherwise;
  return with_type(type, [&](auto value) {
    std::memcpy(static_cast<void*>(&value), pointer, sizeof value);
    return std::complex<double>(value);
  });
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
