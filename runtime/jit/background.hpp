// The process's compile threads. They call NVRTC and the file system, never the driver.
#pragma once

#include <chrono>
#include <functional>

namespace smmforge {

// The job must not throw. When the process exits, running jobs finish and waiting ones are dropped.
void run_in_background(std::function<void()> job);

// Returns when no job is left, or when the patience is spent.
void await_background(std::chrono::milliseconds patience);

}  // namespace smmforge
