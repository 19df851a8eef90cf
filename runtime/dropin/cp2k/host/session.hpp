// CP2K as the host of an offloading session.
#pragma once

#include "runtime/offload/session.hpp"

namespace smmforge::cp2k {

// A routine of CP2K's that can be taken over.
struct Row {
  const offload::Routine* routine;
  const char* symbol;     // If releases name it differently, bars part the names.
  void (*require_api)();  // fails if CP2K lacks something else that the routine needs
};

// The table is in routines.cpp.
std::vector<Row> all_rows();

// The first use makes it, which must be after MPI has started. It is never destroyed.
offload::Session& session();

void take_over(const offload::Routine& routine, const offload::DescribeCall& describe,
               const std::function<void()>& forward) noexcept;

}  // namespace smmforge::cp2k
