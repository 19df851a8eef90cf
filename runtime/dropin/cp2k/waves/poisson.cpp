// Takes over the Poisson solve for the solvers that multiply by a Green's function. That is one
// pass over the coefficients, so the ranks do it themselves. CP2K's own also takes gradients that
// it then discards.
#include "runtime/dropin/cp2k/grid/pw_grid.hpp"
#include "runtime/dropin/cp2k/grid/shares.hpp"
#include "runtime/dropin/cp2k/host/fortran_call.hpp"
#include "runtime/dropin/cp2k/waves/sums.hpp"
#include "runtime/offload/group.hpp"

namespace smmforge::cp2k {
namespace {

class PoissonCall final : public offload::Call {
 public:
  enum Argument { kSolver, kDensity, kEnergy, kPotential, kStress, kCore, kKernel, kSecondDensity };

  explicit PoissonCall(const FortranCall& call)
      : call_(call), grid_((require_grids(), grid_of_coefficients(call.pointer(kDensity)))) {}

  const offload::Communicator* communicator() const override { return grid_.communicator(); }

  void read_arguments(const PreloadSettings& /*settings*/) override {
    enum Offset { kUsedGrid = 8, kGreensFunction = 16, kValues = 264 };
    static const HostFunction<void(void*, void*)> rebuild(
        "__pw_poisson_methods_MOD_pw_poisson_rebuild_c1d_gs");
    for (const Argument other : {kStress, kKernel, kSecondDensity}) {
      if (call_.pointer(other) != nullptr)
        refuse("the stress, another kernel and a second density are not covered");
    }
    grid_.require_all_coefficients();
    density_ = coefficients(call_.pointer(kDensity), grid_);
    potential_ = coefficients(call_.pointer(kPotential), grid_);
    void* const solver = call_.pointer(kSolver);
    rebuild(solver, call_.pointer(kDensity));
    const void* const green = field_at<int>(solver, kUsedGrid) == 1
                                  ? field_at<const void*>(solver, kGreensFunction)
                                  : nullptr;
    const int method = green != nullptr ? field_at<int>(green, 0) : 0;
    if (!(method >= 1000 && method <= 1003) && !(method >= 1101 && method <= 1103))
      refuse("this Poisson solver is not covered");
    green_ = coefficients(&field_at<char>(green, kValues), grid_);
  }

  offload::Cost cost(const offload::Ranks& /*ranks*/, const offload::GpuModel& /*gpu*/) override {
    constexpr double kCoreSecondsAPoint = 60e-9;
    return {.core_seconds = static_cast<double>(grid_.points()) * kCoreSecondsAPoint,
            .gpu_seconds = kHostPassSeconds};
  }

  offload::Difference compare_with_host() override {
    ThreadPool alone(1);
    std::vector<double> ours(potential_.size());
    const double energy = solve(ours.data(), alone);
    ArrayComparison comparison;
    comparison.add(ours, potential_, kGridTolerance);
    if (const auto* theirs = call_.pointer<double>(kEnergy))
      comparison.add({&energy, 1}, {theirs, 1}, kGridTolerance);
    return comparison.result();
  }

  void commit(ThreadPool& threads) noexcept override {
    const double energy = solve(potential_.data(), threads);
    if (auto* const wanted = call_.pointer<double>(kEnergy)) *wanted = energy;
  }

 private:
  // Returns the energy of all ranks.
  double solve(double* potential, ThreadPool& threads) const {
    const auto solve_wave = [&](int64_t i) {
      const kernel::c128 density{density_[2 * i], density_[2 * i + 1]};
      const kernel::c128 product = density * kernel::c128{green_[2 * i], green_[2 * i + 1]};
      potential[2 * i] = product.re;
      potential[2 * i + 1] = product.im;
      return density.re * product.re + density.im * product.im;
    };
    double energy = grid_.volume / 2 * careful_sum(grid_.own_coefficients, threads, solve_wave);
    offload::ranks_of(communicator()).sum({&energy, 1});
    return energy;
  }

  const FortranCall& call_;
  const PwGrid grid_;
  std::span<double> density_;
  std::span<double> potential_;
  std::span<double> green_;
};

}  // namespace

extern const offload::Routine kPoisson{"pw_poisson_solve", Subject::kWaves, nullptr};

SMMFORGE_TAKE_OVER(__pw_poisson_methods_MOD_pw_poisson_solve_v_nodv_c1d_gs_c1d_gs, kPoisson,
                   PoissonCall)

}  // namespace smmforge::cp2k
