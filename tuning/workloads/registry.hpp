// The kinds of work that the command line offers under --family.
#pragma once

#include <optional>

#include "tuning/readers/input.hpp"
#include "tuning/workloads/workload.hpp"

namespace smmforge {

struct CaseOptions {
  std::optional<Type> type;           // else what a file says, else f64
  std::optional<bool> b_transposed;   // else what a file says, else DBCSR's rule
  std::vector<std::string> patterns;  // of the synthetic stacks; empty for all
  int first = 0;                      // if not 0, stacks are cut to this many entries
};

struct Suite {
  std::string_view name;
  std::vector<Case> (*cases)(const Input& input, const CaseOptions& options);

  // The problem that `emit` compiles for a shape.
  Problem (*problem)(const Input& input, const CaseOptions& options);
};

std::span<const Suite> suites();

// Refuses an unknown name.
const Suite& suite_named(std::string_view name);

}  // namespace smmforge
