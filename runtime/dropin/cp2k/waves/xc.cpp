// Takes over xc_vxc_pw_create, and xc_exc_calc, which a line search calls for the energy alone.
#include "runtime/dropin/cp2k/waves/call.hpp"
#include "runtime/dropin/cp2k/waves/input.hpp"
#include "runtime/offload/group.hpp"
#include "runtime/ops/fields/exchange_correlation.hpp"

namespace smmforge::cp2k {
namespace {

struct XcOptions {
  fields::Functional functional;
  int spins;
  bool has_coefficients;
  bool wants_potentials;
};

struct XcSums {
  double energy;
  std::array<double, 9> virial;
};

// Both procedures have the densities, their coefficients, tau, the section, in 2026.2 the weights,
// and the pool, in that order.
class XcCall : public WaveCall {
 protected:
  XcCall(const FortranCall& call, int first)
      : XcCall(call, first, densities_in(call.pointer(first))) {}

  void write_arguments(offload::Outbox& request, const offload::Placement& /*placement*/,
                       ThreadPool& /*threads*/) override {
    request.put(options_);
  }

  void read_results(offload::Reader reply) override {
    sums_ = reply.get<XcSums>();
    sums_.energy *= grid_.volume_element;
    for (double& element : sums_.virial) element *= grid_.volume_element;
  }

  XcOptions options_{};
  XcSums sums_{};
  const void* pool_;
  int after_pool_;  // the number of the next argument

 private:
  static std::vector<const void*> densities_in(const void* descriptor) {
    require_waves();
    std::vector<const void*> densities = objects_in(descriptor, kRealFieldBytes);
    if (densities.empty() || densities.size() > 2) refuse("there must be one density or two");
    return densities;
  }

  XcCall(const FortranCall& call, int first, const std::vector<const void*>& densities)
      : WaveCall(densities.front(), 0) {
    constexpr size_t kGridOfPool = 8;
    int next = first + 3;
    options_.functional = functional_in(InputSection(call.value<const void*>(next++)));
    if (release().grids == Grids::kWithXcWeights && call.value<const void*>(next++) != nullptr)
      refuse("weights are not covered");
    pool_ = call.value<const void*>(next++);
    after_pool_ = next;
    if (field_at<const void*>(pool_, kGridOfPool) != grid_.address)
      refuse("fields on different grids are not covered");

    const bool has_gradients = fields::needs_gradients(options_.functional);
    options_.spins = static_cast<int>(densities.size());
    core_seconds_ = options_.spins * (has_gradients ? 700e-9 : 80e-9);
    for (const void* density : densities) add_real_input(density);
    if (!has_gradients) return;
    const std::vector<const void*> transformed =
        objects_in(call.pointer(first + 1), kCoefficientsBytes);
    options_.has_coefficients = !transformed.empty();
    if (options_.has_coefficients && transformed.size() != densities.size())
      refuse("the densities and their coefficients differ in number");
    for (const void* field : transformed) add_coefficients_input(field);
  }
};

class EnergyCall final : public XcCall {
 public:
  EnergyCall(const FortranCall& call, double& energy) : XcCall(call, 0), energy_(energy) {}

  offload::Difference compare_with_host() override {
    ArrayComparison comparison;
    comparison.add({&sums_.energy, 1}, {&energy_, 1}, kGridTolerance);
    return comparison.result();
  }

  void commit(ThreadPool& /*threads*/) noexcept override { energy_ = sums_.energy; }

 private:
  double& energy_;
};

class PotentialsCall final : public XcCall {
 public:
  enum Argument { kPotentials, kTauPotentials, kEnergy, kDensities };

  explicit PotentialsCall(const FortranCall& call)
      : XcCall(call, kDensities),
        potentials_(*call.pointer<Descriptor<char>>(kPotentials)),
        energy_(*call.pointer<double>(kEnergy)),
        wants_virial_(call.flag(after_pool_)),
        virial_(call.pointer<double>(after_pool_ + 1), 9) {
    if (call.pointer(after_pool_ + 2) != nullptr) refuse("the energy density is not covered");
    static void* const methods =
        required_symbol("__pw_pool_types_MOD___vtab_pw_pool_types_Pw_pool_type");
    static const HostFunction<Create> create("__pw_pool_types_MOD_pw_pool_create_pw_r3d_rs");
    pool_object_ = {pool_, methods};
    create_ = &create;
    options_.wants_potentials = true;
    outputs_.resize(options_.spins);
    reals_moved_ += options_.spins;
  }

  // In a vacuum the potential magnifies the rounding errors of the density's gradient.
  offload::Difference compare_with_host() override {
    constexpr double kPotentialTolerance = 1e-6;
    find_outputs();
    ArrayComparison comparison;
    for (size_t i = 0; i < outputs_.size(); ++i)
      comparison.add(results_[i], outputs_[i], kPotentialTolerance);
    comparison.add({&sums_.energy, 1}, {&energy_, 1}, kGridTolerance);
    comparison.add_sums(offload::ranks_of(communicator()), own_virial(), virial_, kGridTolerance);
    return comparison.result();
  }

  // CP2K frees the array, and gives the fields back to its pool.
  void commit(ThreadPool& threads) noexcept override {
    if (potentials_.base == nullptr) {
      potentials_.describe_objects(static_cast<char*>(std::calloc(options_.spins, kRealFieldBytes)),
                                   kRealFieldBytes, options_.spins);
      for (const void* field : objects_in(&potentials_, kRealFieldBytes))
        (*create_)(pool_object_.data(), field);
      find_outputs();
    }
    WaveCall::commit(threads);
    energy_ = sums_.energy;
    std::ranges::fill(virial_, 0);
    std::ranges::copy(own_virial(), virial_.begin());
  }

 private:
  using Create = void(const void* const* pool, const void* field);

  void find_outputs() {
    std::ranges::transform(objects_in(&potentials_, kRealFieldBytes), outputs_.begin(),
                           [&](const void* field) { return real_field(field, grid_).values; });
  }

  // CP2K adds up the ranks' virials.
  std::span<const double> own_virial() const {
    return std::span(sums_.virial)
        .first(wants_virial_ && offload::ranks_of(communicator()).rank() == 0 ? 9 : 0);
  }

  Descriptor<char>& potentials_;
  double& energy_;
  bool wants_virial_;
  std::span<double> virial_;
  std::array<const void*, 2> pool_object_{};
  const HostFunction<Create>* create_;
};

void compute_xc(offload::Task& task) {
  WaveTask wave(task);
  const auto options = wave.get<XcOptions>();
  std::vector<ops::MeshField> densities;
  std::vector<ops::Waves> transformed;
  while (std::ssize(densities) < options.spins) densities.push_back(wave.receive_real());
  while (options.has_coefficients && std::ssize(transformed) < options.spins)
    transformed.push_back(wave.receive_coefficients());
  const ops::ExchangeCorrelation result = ops::exchange_correlation(
      options.functional, densities, transformed, options.wants_potentials);
  for (const ops::MeshField& potential : result.potentials) wave.send(potential);
  task.reply.put(XcSums{result.energy, result.virial});
}

}  // namespace

extern const offload::Routine kXcPotential{"xc_vxc_pw_create", Subject::kWaves, compute_xc};
extern const offload::Routine kXcEnergy{"xc_exc_calc", Subject::kWaves, compute_xc};

SMMFORGE_TAKE_OVER(__xc_MOD_xc_vxc_pw_create, kXcPotential, PotentialsCall)

SMMFORGE_TAKE_OVER_FUNCTION(__xc_MOD_xc_exc_calc, kXcEnergy, EnergyCall)

}  // namespace smmforge::cp2k
