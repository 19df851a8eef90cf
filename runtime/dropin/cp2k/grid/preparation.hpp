// Has the leader compile kernels and plan transforms while CP2K is still setting up its run.
#pragma once

#include "runtime/dropin/cp2k/grid/task_list.hpp"

namespace smmforge::cp2k {

// Starts on what the first calls of grids and plane waves would wait for, with these kernels too.
void prepare_first_calls(const std::vector<Problem>& kernels = {});

// Starts on what makes calls with this list fast.
void prepare_for(const TaskList& list);

// The forces come only after many integrations, so their kernels need not compete with the first.
void prepare_for_forces(const TaskList& list);

// Adds the time of prepare_first_calls() to a cost, unless that has been called.
offload::Cost prepared(offload::Cost cost);

}  // namespace smmforge::cp2k
