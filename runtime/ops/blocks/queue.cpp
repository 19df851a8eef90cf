#include "runtime/ops/blocks/queue.hpp"

#include "runtime/backends/prefix_sums.hpp"

namespace smmforge::ops {

Buffer Queue::allocate(size_t bytes, Lifetime how_long) const {
  try {
    return backend().allocate(bytes, how_long, stream);
  } catch (const Failure& failure) {
    if (failure.code() != Code::kOutOfMemory || !context->memo->forget_all()) throw;
  }
  return backend().allocate(bytes, how_long, stream);
}

int64_t Queue::accumulate(int* numbers, int count) const {
  const Buffer total = scratch<Index>(1);
  prefix_sums(
      backend(),
      {.input = numbers, .output = numbers, .wide_total = total.as<Index>(), .count = count},
      stream);
  return read(total.as<Index>());
}

void Storage::upload(const Queue& queue, void* to, const void* from, size_t bytes) {
  queue.backend().copy_in(to, from, bytes, queue.stream);
}

}  // namespace smmforge::ops
