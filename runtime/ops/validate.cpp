#include "runtime/ops/validate.hpp"

#include <cstring>

namespace smmforge {
namespace {

void check_alignment(const void* array, size_t alignment, const char* name) {
  if (array == nullptr) refuse("{} is NULL", name);
  if ((reinterpret_cast<uintptr_t>(array) & (alignment - 1)) != 0) {
    refuse("{} is not aligned to {} bytes", name, alignment);
  }
}

}  // namespace

void check_array(const ops::Context& context, const void* array, Type type, const char* name) {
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

void check_place(const ops::Context& context, uint64_t made, Stream stream, const char* name) {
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

}  // namespace smmforge
