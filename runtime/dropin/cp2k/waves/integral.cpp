// Takes over the integral of a real field, which CP2K takes of every new density. Its own sum is
// compensated term by term on one thread, and takes a quarter as long as all of our collocation.
#include "runtime/dropin/cp2k/grid/pw_grid.hpp"
#include "runtime/dropin/cp2k/grid/shares.hpp"
#include "runtime/dropin/cp2k/host/fortran_call.hpp"
#include "runtime/dropin/cp2k/waves/sums.hpp"
#include "runtime/offload/group.hpp"

namespace smmforge::cp2k {
namespace {

class IntegralCall final : public offload::Call {
 public:
  enum Argument { kField, kSign, kOperation };

  IntegralCall(const FortranCall& call, double& result)
      : grid_((require_grids(), grid_of_real_field(call.pointer(kField)))),
        values_(real_field(call.pointer(kField), grid_).values),
        sign_(call.value<int>(kSign, 1) < 0 ? -1 : 1),
        result_(result) {
    if (call.pointer(kOperation) != nullptr)
      refuse("the integral of the absolute value is not covered");
  }

  const offload::Communicator* communicator() const override { return grid_.communicator(); }

  offload::Cost cost(const offload::Ranks& /*ranks*/, const offload::GpuModel& /*gpu*/) override {
    constexpr double kCoreSecondsAPoint = 6e-9;
    return {.core_seconds = static_cast<double>(grid_.points()) * kCoreSecondsAPoint,
            .gpu_seconds = kHostPassSeconds};
  }

  offload::Difference compare_with_host() override {
    ThreadPool alone(1);
    const double ours = integral(alone);
    ArrayComparison comparison;
    comparison.add({&ours, 1}, {&result_, 1}, kGridTolerance);
    return comparison.result();
  }

  void commit(ThreadPool& threads) noexcept override { result_ = integral(threads); }

 private:
  double integral(ThreadPool& threads) const {
    double total = sign_ * grid_.volume_element *
                   careful_sum(std::ssize(values_), threads, [&](int64_t i) { return values_[i]; });
    offload::ranks_of(communicator()).sum({&total, 1});
    return total;
  }

  const PwGrid grid_;
  std::span<const double> values_;
  double sign_;
  double& result_;
};

}  // namespace

extern const offload::Routine kFieldIntegral{"pw_integrate_function", Subject::kWaves, nullptr};

SMMFORGE_TAKE_OVER_FUNCTION(__pw_methods_MOD_pw_integrate_function_r3d_rs, kFieldIntegral,
                            IntegralCall)

}  // namespace smmforge::cp2k
