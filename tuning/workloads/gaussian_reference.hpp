// Collocation and integration by their definitions, one point and one function at a time. It shares
// no code with the kernels.
#pragma once

#include "runtime/ops/gaussians/system.hpp"

namespace smmforge {

struct GaussianRecipe {
  ops::GaussianSystem system;
  std::vector<gaussians::Task> tasks;
  int64_t length = 0;  // of the blocks

  // Adds a task with a block of its own, unless `shares_block` and an earlier task has its atoms.
  void add_task(gaussians::Task task, bool shares_block = true);
};

struct GaussianReference {
  // It collocates `density`, and integrates `potential`.
  GaussianReference(const GaussianRecipe& recipe, bool is_tau, bool has_forces,
                    std::span<const double> density, std::span<const double> potential);

  std::vector<double> grids;
  std::vector<double> blocks;
  std::vector<double> forces;
  std::vector<double> virial = std::vector<double>(9);
  std::vector<int64_t> touched;  // the number of points of each task
};

}  // namespace smmforge
