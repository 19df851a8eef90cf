#include "tuning/timing/runner.hpp"

namespace smmforge {

OwnRunner::OwnRunner(const Settings& settings, const Device& device)
    : context_(settings), device_(device), stream_(device.create_stream(0)) {}

OwnRunner::~OwnRunner() {
  quietly([&] { device_.destroy_stream(stream_); });
}

bool OwnRunner::run(const Workload& workload, Pointers arrays) {
  last_source_ = workload.call(context_, arrays, stream_);
  return true;
}

}  // namespace smmforge
