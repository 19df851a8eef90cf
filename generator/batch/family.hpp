// C = A * B for a batch of dense matrices with any strides.
#pragma once

#include "batch/arguments.cuh"
#include "generator/core/family.hpp"
#include "generator/core/type.hpp"

namespace smmforge::batch {

using kernel::batch::Arguments;
using kernel::batch::Strides;

const FamilyOf<Arguments>& family();

// A kernel reads its sizes at run time, so sizes that suit the same tiles are one problem.
TypedProblem<Arguments> problem(int m, int n, int k, Type type);

void run_on_cpu(Type type, const DeviceInfo& device, const Arguments& args, ThreadPool& pool);

}  // namespace smmforge::batch
