// The one place that decides whether a call is ours, and then does it or forwards it.
#pragma once

#include "runtime/dropin/cp2k/ledger.hpp"
#include "runtime/dropin/cp2k/team.hpp"

namespace smmforge::cp2k {

struct Results {
  std::vector<Matrix> matrices;  // one for each output
  std::array<double, 2> scalars{};
};

// A call of the host's in our terms.
struct Job {
  // The first two inputs are multiplied `products` times, which tells whether the call pays. A
  // solver may have just one.
  std::vector<void*> inputs;
  std::vector<void*> outputs;
  int products = 1;
  bool second_is_transposed = false;

  // On the leaders.
  std::function<Results(const solvers::Algebra&, std::vector<Matrix>& inputs,
                        const HostMatrices& outputs)>
      compute;
  // On every rank, once the outputs are written. It must not throw.
  std::function<void(const std::array<double, 2>& scalars, int ranks)> finish = {};
};

// `describe` refuses a call that it does not cover, from arguments that are the same on all ranks.
// It is not called for a release whose arguments we do not know.
void take_over(Routine routine, const std::function<Job()>& describe,
               const std::function<void()>& forward) noexcept;

// Once MPI and CP2K's choice of GPU are there.
void start_up() noexcept;

// As DBCSR and DBM apply `threshold`, unless SMMFORGE_FILTER is loose.
ops::Filter host_filter(double threshold);

}  // namespace smmforge::cp2k
