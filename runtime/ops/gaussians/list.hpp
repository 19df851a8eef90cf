// A list of products of Gaussians that is prepared once for a geometry, and then collocated and
// integrated many times. docs/gaussians.md defines both operations.
#pragma once

#include <optional>

#include "runtime/ops/gaussians/visits.hpp"

namespace smmforge::ops {

// The tasks of one client. The clients of a list share its atoms, and may share levels.
struct ClientTasks {
  std::span<const gaussians::Task> tasks;  // in host memory
  std::vector<int> levels;                 // the system's number for each of the client's levels
  int64_t length;                          // of its blocks, which follow those of the one before
};

// All arrays are in the back end's memory. Those that are written are overwritten.
struct Integrals {
  double* blocks;
  const double* density = nullptr;  // The next two need it.
  double* forces = nullptr;         // [atom][3]
  double* virial = nullptr;         // [3][3]; it needs the forces
};

class GaussianList {
 public:
  // It refuses a malformed task, and waits for the stream. The list may then be used on any stream.
  GaussianList(const Context& context, const GaussianSystem& system,
               std::span<const ClientTasks> clients, Stream stream);

  int64_t points() const { return points_; }  // of all levels
  int64_t length() const { return length_; }  // of all blocks
  int atoms() const { return atoms_; }
  int64_t visits() const { return visits_->count; }
  size_t bytes() const { return storage_->bytes(); }

  // With `is_tau` the function of a pair is half the product of the gradients. These return where
  // the parameters of the last kernel on the grids came from.
  ParameterSource collocate(const Context& context, bool is_tau, const double* density,
                            double* grids, Stream stream) const;
  ParameterSource integrate(const Context& context, bool is_tau, const double* grids,
                            const Integrals& results, Stream stream) const;

  // The kernels that any first call needs, and those that make calls on this system fast.
  static std::vector<Problem> first_kernels();
  static std::vector<Problem> kernels_for(const GaussianSystem& system, bool has_forces);

 private:
  // Where the tasks' polynomials lie when derivatives have raised their degree by so much.
  struct Layout {
    const Index* firsts;
    Index terms;
  };

  std::vector<int> place_tasks(const Queue& queue, const GaussianSystem& system,
                               std::span<const ClientTasks> clients, const Grouping& grouping);
  void lay_out_polynomials(const Queue& queue);
  Queue queue_for(const Context& context, Stream stream) const;
  kernel::expansion::Arguments expansion_of(bool is_tau, int added_degree,
                                            const Buffer& polynomials) const;
  ParameterSource sweep(const Queue& queue, gaussians::Operation operation,
                        const kernel::expansion::Arguments& expansion, double* grids) const;

  uint64_t place_;
  gaussians::Cell cell_;
  int most_l_;
  int atoms_;
  int64_t points_;
  int64_t length_ = 0;
  std::shared_ptr<Storage> storage_;
  kernel::expansion::Arguments expansion_{};  // It has the arrays that all calls share.
  std::array<Layout, gaussians::kMostDegree - 2 * gaussians::kMostL + 1> layouts_{};
  std::optional<Visits> visits_;
  std::unique_ptr<UsageTracker> usage_;
};

}  // namespace smmforge::ops
