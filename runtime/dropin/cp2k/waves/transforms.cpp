// Takes over the single transforms of a field, and the gradient and the divergence that CP2K needs
// for a functional that it evaluates itself.
#include "runtime/dropin/cp2k/waves/call.hpp"

namespace smmforge::cp2k {
namespace {

constexpr double kTransformCoreSeconds = 50e-9;

const void* component(const void* fields, int axis) {
  return static_cast<const char*>(fields) + axis * kRealFieldBytes;
}

void require_plane_wave_derivatives(int method) {
  if (method != 0) refuse("derivatives by splines are not covered");
}

template <bool IsForward>
class TransformCall final : public WaveCall {
 public:
  explicit TransformCall(const FortranCall& call)
      : WaveCall(call.pointer(IsForward ? 0 : 1), kTransformCoreSeconds) {
    constexpr int kDebug = 2;
    if (call.flag(kDebug)) refuse("a transform that prints is not covered");
    IsForward ? add_real_input(call.pointer(0)) : add_coefficients_input(call.pointer(0));
    IsForward ? add_coefficients_output(call.pointer(1)) : add_real_output(call.pointer(1));
  }

 private:
  void write_arguments(offload::Outbox& request, const offload::Placement& /*placement*/,
                       ThreadPool& /*threads*/) override {
    request.put(IsForward);
  }
};

void compute_transform(offload::Task& task) {
  WaveTask wave(task);
  wave.get<bool>() ? wave.send(wave.receive_real().waves())
                   : wave.send(wave.receive_coefficients().field(wave.mesh()));
}

class GradientCall final : public WaveCall {
 public:
  enum Argument { kField, kCoefficients, kScratch, kGradient, kMethod };

  explicit GradientCall(const FortranCall& call)
      : WaveCall(call.pointer(kField), 4 * kTransformCoreSeconds) {
    require_plane_wave_derivatives(call.value<int>(kMethod));
    is_transformed_ = grid_of_coefficients(call.pointer(kCoefficients)) != nullptr;
    is_transformed_ ? add_coefficients_input(call.pointer(kCoefficients))
                    : add_real_input(call.pointer(kField));
    for (int axis = 0; axis < 3; ++axis) add_real_output(component(call.pointer(kGradient), axis));
  }

 private:
  void write_arguments(offload::Outbox& request, const offload::Placement& /*placement*/,
                       ThreadPool& /*threads*/) override {
    request.put(is_transformed_);
  }

  bool is_transformed_;
};

void compute_gradient(offload::Task& task) {
  WaveTask wave(task);
  const ops::Waves field =
      wave.get<bool>() ? wave.receive_coefficients() : wave.receive_real().waves();
  for (int axis = 0; axis < 3; ++axis) wave.send(field.derivative(axis));
}

class DivergenceCall final : public WaveCall {
 public:
  enum Argument { kMethod, kVector, kScratch, kSum, kResult };

  explicit DivergenceCall(const FortranCall& call)
      : WaveCall(call.pointer(kResult), 5 * kTransformCoreSeconds) {
    require_plane_wave_derivatives(call.value<int>(kMethod));
    if (grid_of_coefficients(call.pointer(kScratch)) == nullptr ||
        grid_of_coefficients(call.pointer(kSum)) == nullptr)
      refuse("a divergence without its scratch fields is not covered");
    for (int axis = 0; axis < 3; ++axis) add_real_input(component(call.pointer(kVector), axis));
    add_real_input(call.pointer(kResult));
    add_real_output(call.pointer(kResult));
  }
};

void compute_divergence(offload::Task& task) {
  WaveTask wave(task);
  const std::array vector{wave.receive_real(), wave.receive_real(), wave.receive_real()};
  ops::MeshField result = wave.receive_real();
  add_divergence(result, 1, vector);
  wave.send(result);
}

}  // namespace

extern const offload::Routine kTransform{"fft_wrap_pw1pw2", Subject::kWaves, compute_transform};
extern const offload::Routine kXcGradient{"xc_pw_gradient", Subject::kWaves, compute_gradient};
extern const offload::Routine kXcDivergence{"xc_pw_divergence", Subject::kWaves,
                                            compute_divergence};

SMMFORGE_TAKE_OVER(__pw_methods_MOD_fft_wrap_pw1pw2_r3d_c1d_rs_gs, kTransform, TransformCall<true>)
SMMFORGE_TAKE_OVER(__pw_methods_MOD_fft_wrap_pw1pw2_c1d_r3d_gs_rs, kTransform, TransformCall<false>)
SMMFORGE_TAKE_OVER(__xc_util_MOD_xc_pw_gradient, kXcGradient, GradientCall)
SMMFORGE_TAKE_OVER(__xc_util_MOD_xc_pw_divergence, kXcDivergence, DivergenceCall)

}  // namespace smmforge::cp2k
