// These are the services that the tuner's workers provide.
#pragma once

#include "tuning/workers/study.hpp"
#include "tuning/workers/worker.hpp"

namespace smmforge {

struct Machine {
  BackendKind backend;
  DeviceInfo device;
  std::string compiler;
};

// Asks a worker, since the tuner itself must not open CUDA. `pick` is run there too.
Machine describe_machine(const std::function<Settings()>& pick);

// Serves kCompile, into the settings' cache. The arguments must outlive the worker.
Worker::Serve compile_service(const Settings& settings, const DeviceInfo& device,
                              const std::vector<Study>& studies);

// Serves kRoofs, kLoad, kProbe, kTrial and kFinals.
Worker::Serve timing_service(const Settings& settings, const std::vector<Study>& studies);

}  // namespace smmforge
