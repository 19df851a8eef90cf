#include "runtime/backends/backend.hpp"

#include <cstring>

namespace smmforge {

void Backend::copy_in(void* to, const void* host, size_t bytes, Stream stream) {
  const Fill copy = [host](void* page, size_t first, size_t count) {
    std::memcpy(page, static_cast<const char*>(host) + first, count);
  };
  gather(to, bytes, 1, copy, stream);
}

Buffer Backend::copy_of(const void* host, size_t bytes, Lifetime lifetime, Stream stream) {
  Buffer buffer = allocate(bytes, lifetime, stream);
  copy_in(buffer.as(), host, bytes, stream);
  return buffer;
}

}  // namespace smmforge
