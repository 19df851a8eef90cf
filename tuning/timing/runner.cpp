#include "tuning/timing/runner.hpp"

namespace smmforge {

OwnRunner::OwnRunner(const Settings& settings, const Device& device)
    : context_(settings), device_(device), stream_(device.create_stream(0)) {}

OwnRunner::~OwnRunner() {
  quietly([&] { device_.destroy_stream(stream_); });
}

Array OwnRunner::pinned(size_t bytes) const {
  auto* memory =
      static_cast<std::byte*>(device_.allocate(Space::kPinned, std::max<size_t>(bytes, 1)));
  const auto release = [&device = device_](void* pointer) {
    quietly([&] { device.release(Space::kPinned, pointer); });
  };
  return {Role::kOutput, bytes, {memory, release}};
}

bool OwnRunner::run(const Workload& workload, Pointers arrays) {
  last_source_ = workload.call(context_, arrays, stream_);
  return true;
}

}  // namespace smmforge
