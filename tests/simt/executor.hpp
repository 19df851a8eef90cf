// Runs a kernel on the host, a thread block at a time, with a fiber for each thread.
//
// Blocks, warps and lanes go in shuffled order, and each warp runs as far ahead as it can, so a
// missing barrier gives a wrong result. An asynchronous copy spoils its target at once and lands
// only when someone waits for it.
#pragma once

#include <array>
#include <string>

#include "machine.hpp"

namespace smmforge::simt {

struct Launch {
  const Entry* entry;
  std::array<int, 3> grid;
  std::array<int, 3> block;
  int shared_bytes;
  std::string args;
};

// Why the kernel failed, or nothing. One call at a time.
std::string execute(const Launch& launch);

}  // namespace smmforge::simt
