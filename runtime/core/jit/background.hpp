// The process's compile threads. They call NVRTC and the file system, never the driver.
#pragma once

#include <chrono>
#include <functional>

namespace smmforge {

// The job must not throw. When the process exits, running jobs finish and waiting ones are dropped.
void run_in_background(std::function<void()> job);

// From now on background threads get only cores that are idle. One that takes a core from an OpenMP
// team holds up the whole team at each barrier.
void keep_background_to_idle_cores();

// Each begins with this.
void become_background_thread();

// Waits for the jobs, so that even a short run leaves its kernels in the cache.
void await_background(std::chrono::seconds patience = std::chrono::seconds(5));

}  // namespace smmforge
