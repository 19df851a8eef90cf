// This workload collocates random blocks with a list of Gaussians, or integrates random grids.
#pragma once

#include "runtime/ops/gaussians/list.hpp"
#include "tuning/workloads/gaussian_reference.hpp"
#include "tuning/workloads/registry.hpp"

namespace smmforge {

// A cell of a liquid on one level, with products of one degree. Their widths and radii, in points,
// are those that CP2K's default cutoffs give on any of its levels.
GaussianRecipe liquid_cell(gaussians::Cell kind, int degree);

// The cell is repeated so often along each axis. Its levels must be whole.
GaussianRecipe repeated_cell(const GaussianRecipe& cell, int repeats);

struct GaussianWork {
  gaussians::Operation operation;
  bool is_tau = false;
  bool has_forces = false;
  bool has_virial = false;
  // The recipe's cell is repeated so often along each axis. The reference needs only one cell, so
  // the workload can be large. Repeats need whole levels, and no forces.
  int repeats = 1;

  int added_degree() const {
    return (is_tau ? 2 : 0) + (has_forces ? 1 : 0) + (has_virial ? 1 : 0);
  }
};

// It lists the visits again whenever it is called with another context.
class GaussianWorkload final : public Workload {
 public:
  GaussianWorkload(const GaussianRecipe& cell, const GaussianWork& work);

  Problem problem() const override;
  Type type() const override { return Type::kF64; }
  // These count a multiply-add for each touched point and each power of x.
  double flops() const override { return flops_; }
  double bytes() const override;
  std::span<const Array> arrays() const override { return arrays_; }
  ParameterSource call(const ops::Context& context, Pointers arrays, Stream stream) const override;
  double error(std::span<const Array> outputs) const override;
  // Moving a polynomial's origin from a brick to a task's centre costs digits with each degree.
  double tolerance() const override { return most_degree_ > 10 ? 1e-11 : 2e-12; }

 private:
  GaussianRecipe recipe_;
  GaussianWork work_;
  std::vector<Array> arrays_;  // the density, the potential, and the outputs
  std::vector<Array> expected_;
  double flops_ = 0;
  int degree_ = 0;
  int most_degree_ = 0;
  mutable uint64_t context_ = 0;
  mutable std::optional<ops::GaussianList> list_;
};

// A list of sizes names the numbers of terms along an axis, which are the degrees plus one. A
// pattern names a kind of cell.
std::vector<Case> collocation_cases(const Input& input, const CaseOptions& options);
std::vector<Case> integration_cases(const Input& input, const CaseOptions& options);

}  // namespace smmforge
